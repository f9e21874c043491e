package streak_test

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/internal/message/streak"
)

func reject(t *testing.T, c *streak.Counter, key int, wantStands bool, wantState streak.State) {
	t.Helper()
	if stands, state := c.Reject(streak.ID{MessageID: strconv.Itoa(key)}); stands != wantStands || state != wantState {
		t.Errorf("rejection %d: got %v in state %d, want %v in state %d", key, stands, state, wantStands, wantState)
	}
}

func TestLimitIsReachedByDistinctMessages(t *testing.T) {
	c := &streak.Counter{Limit: 2}
	reject(t, c, 1, true, streak.BelowLimit)
	reject(t, c, 1, true, streak.BelowLimit)
	reject(t, c, 2, true, streak.NoneAccepted)
	reject(t, c, 3, false, streak.NoneAccepted)
}

func TestRejectionsSlowDownUntilADocumentIsAccepted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &streak.Counter{Limit: 1}
		c.Accept()
		reject(t, c, 1, true, streak.Failing)
		reject(t, c, 2, true, streak.Failing)
		reject(t, c, 3, false, streak.Failing)
		time.Sleep(streak.Interval)
		reject(t, c, 3, true, streak.Failing)
		reject(t, c, 3, true, streak.Failing) // its other parts do not wait
		if c.Accept(); c.State() != streak.BelowLimit {
			t.Error("the streak did not end")
		}
	})
}
