package capture_test

import (
	"errors"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/localsqs"
	"source-sqs/spec"
)

func TestRejectedMessageCountsAsBlockingItsGroupUntilItCommits(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("ledger.fifo", 10*time.Second, 40, 4)
		fixed := time.Now().Add(time.Minute)
		f.sink.decide = func(body string) error {
			if body == `{"n":4}` && time.Now().Before(fixed) {
				return errors.New("mapping conflict")
			}
			return nil
		}
		f.start()
		for range 60 {
			if time.Sleep(time.Second); f.engine.Stats()[0].BlockedGroups != 1 {
				t.Fatalf("got %+v, want one blocked group", f.engine.Stats()[0])
			}
		}
		time.Sleep(15 * time.Second)
		f.wantAllCaptured(40)
		if blocked := f.engine.Stats()[0].BlockedGroups; blocked != 0 {
			t.Errorf("%d groups are still counted", blocked)
		}
	})
}

func TestDeletedMismatchIsNoCommit(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.server.Observe(nil) // here a message is meant to be deleted uncommitted
		f.filtered("events", 30*time.Second, spec.MismatchDelete)
		f.sendKeyed("events", "", "user.new", 25)
		f.mustDrain(0)
		if stats := f.engine.Stats()[0]; !stats.LastCommit.IsZero() || stats.Deleted != 25 {
			t.Errorf("got %+v, want 25 deleted and no commit", stats)
		}
	})
}

func TestMismatchesThatWaitAreCounted(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.filtered("events", 30*time.Second, spec.MismatchLeave)
		f.sendKeyed("events", "", "user.new", 25)
		f.start()
		for range 20 {
			if time.Sleep(7 * time.Second); f.engine.Stats()[0].Unmatched != 25 {
				t.Fatalf("got %+v, want 25 unmatched", f.engine.Stats()[0])
			}
		}
	})
}

func TestMessageThatIsDeletedTwiceCountsOnce(t *testing.T) {
	withFixture(t, localsqs.Options{Duplicates: 1}, func(t *testing.T, f *fixture) {
		f.queue("orders", 5*time.Second, 50, 0)
		f.sink.delay = 2 * time.Second
		f.mustDrain(50)
		if stats := f.engine.Stats()[0]; stats.Deleted != 50 || stats.Received <= 100 {
			t.Errorf("got %+v, want copies that returned, and 50 deleted", stats)
		}
	})
}

func TestAbandonedDeletesAreCountedAndLogged(t *testing.T) {
	for name, fault := range map[string]localsqs.Fault{"refused": {Error: "ReceiptHandleIsInvalid"}, "denied": {Error: "AccessDenied"}, "hung": {Hang: true}} {
		withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
			f.queue("orders", time.Hour, 10, 0)
			f.inject("DeleteMessageBatch", -1, fault)
			f.start()
			time.Sleep(time.Minute)
			f.stop()
			_ = f.wait() // a denial fails the capture too
			if stats := f.engine.Stats()[0]; stats.DeletesAbandoned != 10 || f.logged(logrus.WarnLevel, "Gave up deleting") == 0 {
				t.Errorf("%s: got %+v, want ten abandoned and a warning", name, stats)
			}
		})
	}
}
