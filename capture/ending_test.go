package capture_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
)

func TestMaxMessagesWaitsForItsDeletes(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 20, 0)
		f.options.MaxMessages = 5
		f.inject("DeleteMessageBatch", 15, localsqs.Fault{Error: "503"})
		f.start()
		if err := f.wait(); err != nil {
			t.Fatal(err)
		}
		f.wantDepth("orders", localsqs.Depth{Visible: 15})
	})
}

func TestAnOutageDoesNotShortenADrainsWait(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 10, 0)
		f.inject("ReceiveMessage", -1, localsqs.Fault{Error: "503"})
		time.AfterFunc(3*time.Minute, func() { f.inject("ReceiveMessage", 1, localsqs.Fault{DropResponse: true}) })
		f.mustDrain(10)
	})
}

func TestADrainFailsOnDeletesThatAreAlwaysRefused(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 10, 0)
		f.inject("DeleteMessageBatch", -1, localsqs.Fault{Error: "InvalidParameterValue"})
		if err := f.drain(); !strings.Contains(fmt.Sprint(err), "InvalidParameterValue") {
			t.Errorf("got %v", err)
		}
	})
}

func TestMaxMessagesGivesUpOnASinkThatRejectsEverything(t *testing.T) {
	rejected := errors.New("unknown tenant")
	for name, groups := range map[string]int{"orders": 0, "many.fifo": 100, "one.fifo": 1} {
		withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
			f.queue(name, 30*time.Second, 500, groups)
			f.options.MaxMessages, f.sink.decide = 2, func(string) error { return rejected }
			f.start()
			if err, stats := f.wait(), f.engine.Stats()[0]; !errors.Is(err, rejected) || stats.Received > 24 {
				t.Errorf("%s: got %v after %d deliveries", name, err, stats.Received)
			}
		})
	}
}

func TestMaxMessagesGoesPastAFewRejections(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 100, 0)
		f.options.MaxMessages = 30
		f.sink.decide = func(body string) error {
			if strings.HasSuffix(body, "1}") || strings.HasSuffix(body, "2}") || strings.HasSuffix(body, "3}") {
				return errors.New("mapping conflict")
			}
			return nil
		}
		f.start()
		if err := f.wait(); err != nil {
			t.Fatal(err)
		}
		f.wantCommits(30)
	})
}

func TestDrainIsNotEndedByLaggingCountsAndEmptyPolls(t *testing.T) {
	counts := regexp.MustCompile(`("ApproximateNumberOfMessages\w*"):"\d+"`)
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 0, 0)
		f.send("orders", localsqs.Message{Body: "late", Delay: 4 * time.Second})
		f.rewrite("GetQueueAttributes", func(body []byte) []byte { return counts.ReplaceAll(body, []byte(`$1:"0"`)) })
		f.mustDrain(1)
	})
}

// The seconds are on the virtual clock.
func TestDrainOfAnEmptyQueueIsBrief(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 0, 0)
		began := time.Now()
		if f.mustDrain(0); time.Since(began) > 6*time.Second {
			t.Errorf("it took %v", time.Since(began))
		}
	})
}

func TestDrainEndsSoonOnceAllThatWasCountedHasCome(t *testing.T) {
	for name, groups := range map[string]int{"orders": 0, "orders.fifo": 20} {
		withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
			f.queue(name, 30*time.Second, 100, groups)
			began := time.Now()
			if f.mustDrain(100); time.Since(began) > 4*time.Second {
				t.Errorf("%s took %v on the virtual clock", name, time.Since(began))
			}
		})
	}
}

func TestDrainDoubtsACountThatWasTooLow(t *testing.T) {
	counts := regexp.MustCompile(`("ApproximateNumberOfMessages\w*"):"(\d*)\d"`)
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 25, 0)
		f.send("orders", localsqs.Message{Body: "late", Delay: 4 * time.Second})
		f.rewrite("GetQueueAttributes", func(body []byte) []byte { return counts.ReplaceAll(body, []byte(`$1:"${2}0"`)) })
		f.mustDrain(26)
	})
}
