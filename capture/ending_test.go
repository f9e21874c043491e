package capture_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
)

func TestMaxMessagesWaitsForItsDeletes(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 20, 0)
		r.options.MaxMessages = 5
		r.inject("DeleteMessageBatch", 15, localsqs.Fault{Error: "503"})
		r.start()
		if err := r.wait(); err != nil {
			t.Fatal(err)
		}
		r.wantDepth("orders", localsqs.Depth{Visible: 15})
	})
}

func TestAnOutageDoesNotUseUpADrainsPatience(t *testing.T) {
	withRig(t, localsqs.Options{}, func(_ *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 10, 0)
		r.inject("ReceiveMessage", -1, localsqs.Fault{Error: "503"})
		time.AfterFunc(3*time.Minute, func() { r.inject("ReceiveMessage", 1, localsqs.Fault{DropResponse: true}) })
		r.mustDrain(10)
	})
}

func TestADrainFailsOnDeletesThatAreAlwaysRefused(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 10, 0)
		r.inject("DeleteMessageBatch", -1, localsqs.Fault{Error: "InvalidParameterValue"})
		if err := r.drain(); !strings.Contains(fmt.Sprint(err), "InvalidParameterValue") {
			t.Errorf("got %v", err)
		}
	})
}
