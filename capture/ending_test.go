package capture_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/sqs/localsqs"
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

func TestMaxMessagesGivesUpOnASinkThatRejectsEverything(t *testing.T) {
	rejected := errors.New("unknown tenant")
	for name, groups := range map[string]int{"orders": 0, "many.fifo": 100, "one.fifo": 1} {
		withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
			r.queue(name, 30*time.Second, 500, groups)
			r.options.MaxMessages, r.sink.verdict = 2, func(string) error { return rejected }
			r.start()
			if err, stats := r.wait(), r.engine.Stats()[0]; !errors.Is(err, rejected) || stats.Received > 24 {
				t.Errorf("%s: got %v after %d deliveries", name, err, stats.Received)
			}
		})
	}
}

func TestMaxMessagesGoesPastAFewRejections(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 100, 0)
		r.options.MaxMessages = 30
		r.sink.verdict = func(body string) error {
			if strings.HasSuffix(body, "1}") || strings.HasSuffix(body, "2}") || strings.HasSuffix(body, "3}") {
				return errors.New("mapping conflict")
			}
			return nil
		}
		r.start()
		if err := r.wait(); err != nil {
			t.Fatal(err)
		}
		r.wantCommits(30)
	})
}

func TestDrainIsNotEndedByLaggingCountsAndEmptyPolls(t *testing.T) {
	counts := regexp.MustCompile(`("ApproximateNumberOfMessages\w*"):"\d+"`)
	withRig(t, localsqs.Options{}, func(_ *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 0, 0)
		r.send("orders", localsqs.Message{Body: "late", Delay: 4 * time.Second})
		r.rewrite("GetQueueAttributes", func(body []byte) []byte { return counts.ReplaceAll(body, []byte(`$1:"0"`)) })
		r.mustDrain(1)
	})
}

// The seconds are on the virtual clock.
func TestDrainOfAnEmptyQueueIsBrief(t *testing.T) {
	withRig(t, localsqs.Options{}, func(t *testing.T, r *rig) {
		r.queue("orders", 30*time.Second, 0, 0)
		began := time.Now()
		if r.mustDrain(0); time.Since(began) > 6*time.Second {
			t.Errorf("it took %v", time.Since(began))
		}
	})
}
