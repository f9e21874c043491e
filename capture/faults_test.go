package capture_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
)

func transientFaults() map[string]localsqs.Fault {
	return map[string]localsqs.Fault{
		"500":           {Error: "500"},
		"throttled":     {Error: "RequestThrottled"},
		"KMS throttled": {Error: "KmsThrottled"},
		"over limit":    {Error: "OverLimit"},
		"lost request":  {DropRequest: true},
		"lost response": {DropResponse: true},
		"cut response":  {CutResponse: true},
		"empty body":    {EmptyBody: true},
		"hang":          {Hang: true},
		"hung response": {HangResponse: true},
		"failed entry":  {FailEntries: []int{0, 3}},
		"no length":     {OmitContentLength: true},
	}
}

func TestTransientErrorsAreRetried(t *testing.T) {
	for _, action := range []string{"GetQueueAttributes", "ReceiveMessage", "DeleteMessageBatch", "ChangeMessageVisibilityBatch"} {
		for name, fault := range transientFaults() {
			t.Run(action+"/"+name, func(t *testing.T) {
				withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
					f.queue("orders", 30*time.Second, 40, 0)
					f.queue("ledger.fifo", 30*time.Second, 40, 2)
					f.sink.delay = 20 * time.Second
					f.inject(action, 5, fault)
					f.mustDrain(80)
				})
			})
		}
	}
}

func TestFailedDeleteEntryIsRetriedWithoutRedelivery(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 10, 0)
		f.inject("DeleteMessageBatch", 3, localsqs.Fault{FailEntries: []int{0}})
		f.mustDrain(10)
		if stats := f.engine.Stats()[0]; stats.Redelivered != 0 || stats.Deleted != 10 {
			t.Errorf("got %+v, want ten deleted at their first delivery", stats)
		}
	})
}

func TestThrottledEntryIsRetriedThoughMarkedAsOurFault(t *testing.T) {
	for _, action := range []string{"DeleteMessageBatch", "ChangeMessageVisibilityBatch"} {
		withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
			f.queue("orders", 30*time.Second, 10, 0)
			f.sink.delay = time.Minute
			f.inject(action, 3, localsqs.Fault{FailEntries: []int{0}, EntryError: "RequestThrottled"})
			f.mustDrain(10)
			f.wantNoRedelivery()
		})
	}
}

func TestSpentAttemptIDIsReplaced(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("ledger.fifo", 5*time.Second, 30, 1)
		var mu sync.Mutex
		var spent string
		f.server.Intercept(func(call localsqs.Call) localsqs.Fault {
			mu.Lock()
			defer mu.Unlock()
			switch {
			case call.AttemptID == "":
			case spent == "":
				spent = call.AttemptID
				return localsqs.Fault{DropResponse: true}
			case spent == call.AttemptID:
				return localsqs.Fault{Error: "InvalidParameterValue"}
			}
			return localsqs.Fault{}
		})
		f.mustDrain(30)
	})
}

func TestEmptyChecksumCountsAsAbsent(t *testing.T) {
	checksums := regexp.MustCompile(`"MD5OfBody":"\w+"`)
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 30*time.Second, 10, 0)
		f.rewrite("ReceiveMessage", func(body []byte) []byte { return checksums.ReplaceAll(body, []byte(`"MD5OfBody":""`)) })
		f.mustDrain(10)
	})
}

func TestLostFIFOResponseIsAskedForAgain(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("ledger.fifo", time.Hour, 10, 1)
		f.inject("ReceiveMessage", 2, localsqs.Fault{DropResponse: true})
		f.start()
		time.Sleep(time.Minute)
		f.wantAllCaptured(10)
	})
}

func TestAThirdOfAllCallsFail(t *testing.T) {
	faults := []localsqs.Fault{{Error: "503"}, {Error: "RequestThrottled"}, {DropRequest: true}, {DropResponse: true}, {CutResponse: true}, {FailEntries: []int{1}}}
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 3*time.Second, 1000, 0)
		f.queue("ledger.fifo", 3*time.Second, 500, 20)
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(1, 2))
		f.server.Intercept(func(localsqs.Call) localsqs.Fault {
			mu.Lock()
			defer mu.Unlock()
			if i := random.IntN(3 * len(faults)); i < len(faults) {
				return faults[i]
			}
			return localsqs.Fault{}
		})
		f.mustDrain(1500)
	})
}

// The leases lapse meanwhile, so SQS refuses the FIFO deletes and delivers those messages again.
func TestOutageBetweenCommitAndDelete(t *testing.T) {
	withFixture(t, localsqs.Options{}, func(_ *testing.T, f *fixture) {
		f.queue("orders", 5*time.Second, 300, 0)
		f.queue("ledger.fifo", 5*time.Second, 300, 5)
		f.sink.delay = 2 * time.Second
		f.start()
		time.Sleep(time.Second)
		f.server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{DropRequest: true} })
		time.Sleep(2 * time.Minute)
		f.server.Intercept(nil)
		time.Sleep(2 * time.Minute)
		f.wantAllCaptured(600)
	})
}

func TestPermanentErrorNamesQueueAndFix(t *testing.T) {
	for _, c := range []struct{ action, fault, hint string }{
		{"DeleteMessageBatch", "AccessDenied", "allow sqs:DeleteMessage "},
		{"ReceiveMessage", "AccessDenied", "allow sqs:ReceiveMessage "},
		{"GetQueueAttributes", "QueueDoesNotExist", "check the queue's URL"},
		{"ReceiveMessage", "KmsDisabled", "KMS key"},
		{"ReceiveMessage", "ExpiredToken", "fresh credentials"},
	} {
		withFixture(t, localsqs.Options{}, func(t *testing.T, f *fixture) {
			f.queue("orders", 30*time.Second, 50, 0)
			f.inject(c.action, -1, localsqs.Fault{Error: c.fault})
			f.start()
			err := f.wait()
			if err == nil || !strings.Contains(err.Error(), c.hint) || !strings.Contains(err.Error(), "/orders") || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s on %s: got %v, want one line with the queue and %q", c.fault, c.action, err, c.hint)
			}
		})
	}
}
