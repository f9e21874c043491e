package capture_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/localsqs"
)

func TestDrainsQueuesOfBothKinds(t *testing.T) {
	withFixture(t, localsqs.Options{ShortReceives: 0.3}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 2000, 0)
		f.queue("ledger.fifo", 30*time.Second, 1000, 7)
		f.queue("idle", 30*time.Second, 0, 0)
		f.mustDrain(3000)
	})
}

func TestSlowSinkCausesNoRedelivery(t *testing.T) {
	for _, delay := range []time.Duration{5 * time.Second, 20 * time.Minute} {
		withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
			f.queue("orders", 2*time.Second, 100, 0)
			f.queue("ledger.fifo", 0, 40, 4)
			f.sink.delay = delay
			f.mustDrain(140)
			for _, stats := range f.engine.Stats() {
				if stats.Redelivered != 0 {
					t.Errorf("%d leases lapsed on %s with commits of %v", stats.Redelivered, stats.Name, delay)
				}
			}
		})
	}
}

func TestLeaseIsNeverShortenedNorExtendedPast12Hours(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 5*time.Hour, 1, 0)
		var hiddenUntil time.Time
		f.server.Observe(func(event localsqs.Event) {
			if event.HiddenUntil.IsZero() {
				return
			}
			if event.HiddenUntil.Before(hiddenUntil) {
				t.Errorf("shortened from %v to %v", hiddenUntil, event.HiddenUntil)
			}
			hiddenUntil = event.HiddenUntil
		})
		f.sink.delay = 13 * time.Hour
		f.start()
		time.Sleep(11*time.Hour + 55*time.Minute)
		if again := f.engine.Stats()[0].Redelivered; again != 0 {
			t.Errorf("redelivered %d times within 12 hours", again)
		}
		time.Sleep(2 * time.Hour)
		f.wantAllCaptured(1)
	})
}

func TestWithoutPermissionToExtend(t *testing.T) {
	for _, delay := range []time.Duration{5 * time.Second, 12 * time.Minute} {
		withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
			f.queue("orders", 2*time.Second, 100, 0)
			f.queue("ledger.fifo", 2*time.Second, 45, 3)
			f.inject("ChangeMessageVisibilityBatch", -1, localsqs.Fault{Error: "AccessDenied"})
			f.sink.delay = delay
			f.mustDrain(145)
			if n := f.logged(logrus.WarnLevel, "sqs:ChangeMessageVisibility"); n != 1 {
				t.Errorf("warned %d times, want once", n)
			}
		})
	}
}

func TestSecondCopyOfAHeldMessageGivesNoDocument(t *testing.T) {
	withFixture(t, localsqs.Options{Duplicates: 0.5}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 200, 0)
		f.sink.delay = 5 * time.Minute
		f.mustDrain(200)
	})
}

func TestBadChecksumSparesNeighbours(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 10, 0)
		f.inject("ReceiveMessage", 1, localsqs.Fault{CorruptBody: true, CorruptAt: 4})
		f.mustDrain(10)
		if again := f.engine.Stats()[0].Redelivered; again != 1 {
			t.Errorf("%d were delivered again, want only the damaged one", again)
		}
	})
}

func TestBadChecksumHoldsBackItsGroup(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("ledger.fifo", 30*time.Second, 30, 1)
		f.inject("ReceiveMessage", 2, localsqs.Fault{CorruptBody: true, CorruptAt: 4})
		f.mustDrain(30)
	})
}

func TestDrainGivesUpOnAMessageThatIsAlwaysDamaged(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 1, 0)
		f.inject("ReceiveMessage", -1, localsqs.Fault{CorruptBody: true})
		if err := f.drain(); err == nil || !strings.Contains(err.Error(), "checksum") {
			t.Errorf("got %v, want the checksum named", err)
		}
		f.wantDepth("orders", localsqs.Depth{InFlight: 1})
	})
}

func TestDeclinedMessageStaysAndFailsADrain(t *testing.T) {
	refused := errors.New("mapping conflict")
	for name, want := range map[string]struct{ groups, committed int }{"orders": {0, 39}, "ledger.fifo": {2, 22}} {
		withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
			f.queue(name, 30*time.Second, 40, want.groups)
			f.sink.decide = func(body string) error {
				if body == `{"n":4}` {
					return refused
				}
				return nil
			}
			if err := f.drain(); err == nil || !strings.Contains(err.Error(), name) || !errors.Is(err, refused) {
				t.Errorf("got %v, want the queue and the reason", err)
			}
			depth := f.server.Depth(name)
			if committed, _ := f.sink.commits(); committed != want.committed || depth.Visible+depth.InFlight != 40-committed {
				t.Errorf("%s: %d committed and %+v left, want %d and the rest", name, committed, depth, want.committed)
			}
		})
	}
}

func TestDeclinedMessageIsHiddenLongerEachTime(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("ledger.fifo", 10*time.Second, 25, 1)
		var tries atomic.Int32
		f.sink.decide = func(body string) error {
			if body == `{"n":3}` && tries.Add(1) <= 3 {
				return errors.New("not yet")
			}
			return nil
		}
		f.start()
		time.Sleep((10 + 20 + 40 - 1) * time.Second)
		if n := tries.Load(); n != 3 {
			t.Errorf("tried %d times, want 3", n)
		}
		time.Sleep(10 * time.Second)
		f.wantAllCaptured(25)
	})
}

func TestMaxMessagesDeletesExactlyThatMany(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 500, 0)
		f.queue("ledger.fifo", 30*time.Second, 500, 9)
		f.options.MaxMessages = 137
		f.start()
		if err := f.wait(); err != nil {
			t.Fatal(err)
		}
		visible := f.server.Depth("orders").Visible + f.server.Depth("ledger.fifo").Visible
		if _, total := f.sink.commits(); total != 137 || visible != 1000-137 {
			t.Errorf("%d committed and %d visible, want 137 and the rest", total, visible)
		}
	})
}

func TestDrainWaitsForDelayedMessages(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 5, 0)
		f.send("orders", localsqs.Message{Body: "late", Delay: 10 * time.Minute})
		f.mustDrain(6)
	})
}

// Each delivery counts towards a redrive policy, which would move a good message out of its group.
func TestMessageThatReturnsBeforeItsGroupSettlesIsNotReceivedOverAndOver(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("ledger.fifo", 2*time.Second, 2, 1)
		var decisions atomic.Int32
		f.sink.decide = func(string) error {
			switch decisions.Add(1) {
			case 1:
				return errors.New("not yet")
			case 2:
				time.Sleep(time.Minute)
			}
			return nil
		}
		f.start()
		time.Sleep(2 * time.Minute)
		f.wantAllCaptured(2)
		if n := f.engine.Stats()[0].Received; n > 6 {
			t.Errorf("two messages were delivered %d times, want three times each at most", n)
		}
	})
}
