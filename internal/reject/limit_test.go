package reject_test

import (
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/internal/reject"
)

type verdict struct{ stands, reached, fatal bool }

func want(t *testing.T, l *reject.Limit, message int, wanted verdict) {
	t.Helper()
	v := l.Reject(reject.ID{MessageID: strconv.Itoa(message)}, errors.New("no"))
	if got := (verdict{v.Stands, v.Failure != nil, v.Fatal}); got != wanted {
		t.Errorf("message %d: got %+v, want %+v", message, got, wanted)
	}
}

func TestLimitIsReachedByDistinctMessages(t *testing.T) {
	l := &reject.Limit{Max: 2}
	want(t, l, 1, verdict{stands: true})
	want(t, l, 1, verdict{stands: true})
	want(t, l, 2, verdict{stands: true, reached: true, fatal: true})
	want(t, l, 3, verdict{reached: true, fatal: true})
}

func TestRejectionsSlowDownUntilADocumentIsAccepted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &reject.Limit{Max: 1}
		l.Accept()
		want(t, l, 1, verdict{stands: true, reached: true})
		want(t, l, 2, verdict{stands: true, reached: true})
		want(t, l, 3, verdict{reached: true})
		time.Sleep(reject.Interval)
		want(t, l, 3, verdict{stands: true, reached: true})
		want(t, l, 3, verdict{stands: true, reached: true}) // its other parts do not wait
		if l.Accept(); l.Reached() {
			t.Error("the streak did not end")
		}
	})
}
