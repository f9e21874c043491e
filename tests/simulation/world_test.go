package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/stage"
	"source-sqs/spec"
	"source-sqs/tests/simulation/check"
)

// drainLimit is how long the queues get to empty after the fault period. A declined message is hidden for up to 15 minutes,
// and of two copies that came to one process, the one that it did not delete for a whole visibility timeout.
func (p *plan) drainLimit() time.Duration {
	longest := slices.MaxFunc(p.queues, func(a, b queuePlan) int { return a.visibility - b.visibility })
	return time.Hour + time.Duration(longest.visibility)*time.Second
}

// A world plays a plan out, and records what happens.
type world struct {
	*plan
	t        *testing.T
	start    time.Time
	sqs      *localsqs.Server
	bindings []spec.Binding // by queue
	runner   *stage.Runner
	over     chan struct{} // closed when the last processes are to stop

	sending sync.Mutex      // taken around the server's lock
	unsent  []check.Message // of the arrival that is being sent

	mu      sync.Mutex // taken inside the server's lock, never around it
	random  random
	history check.History
	numbers map[string]int           // of messages, by SQS's id
	faults  []localsqs.Fault         // by call
	objects map[partitionID][]object // of the sinks with dedupe

	payloads      map[string]string // the objects that notifications announce, by key
	stagedBatches int               // by all tables
}

// simulate returns the history of a plan.
func simulate(t *testing.T, p *plan) (history *check.History) {
	w := &world{plan: p, random: newRandom(p.seed, faultStream), numbers: map[string]int{}, objects: map[partitionID][]object{}, history: check.History{Setup: p.setup()}}
	w.payloads = map[string]string{}
	defer func() {
		if leak := recover(); leak != nil { // a bubble panics if goroutines outlive it
			w.history.Leak = fmt.Sprint(leak)
		}
		history = &w.history
	}()
	synctest.Test(t, w.run)
	return
}

func (w *world) run(t *testing.T) {
	w.t, w.start, w.sqs, w.over = t, time.Now(), localsqs.New(w.server), make(chan struct{})
	defer w.sqs.Close()
	w.sqs.Observe(w.observe)
	w.sqs.Intercept(w.intercept)
	w.runner = w.newRunner()
	time.Sleep(time.Nanosecond) // nothing happens at zero

	var actors sync.WaitGroup
	for _, q := range w.queues {
		w.create(q)
		for _, a := range q.arrivals {
			actors.Go(func() { w.send(q, a) })
		}
	}
	for i, machine := range w.machines {
		actors.Go(func() { w.operate(machine, newRandom(w.seed, machineStreams+uint64(i))) })
	}

	time.Sleep(w.faultPeriod + time.Second)
	for wait := time.Second; !w.ends(); wait += wait / 4 {
		time.Sleep(wait)
	}
	time.Sleep(time.Nanosecond)
	close(w.over)
	actors.Wait()
	time.Sleep(2 * stopTimeout) // crashed processes wind down unseen
}

func (w *world) now() time.Duration { return time.Since(w.start) }

// ends reports whether the queues have drained or had all their time, and notes when.
func (w *world) ends() bool {
	synctest.Wait() // for all else that happens at this instant
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.history.Undrained()) == 0 || w.now() > w.faultPeriod+w.drainLimit() {
		w.history.Ended = w.now()
	}
	return w.history.Ended != 0
}

func (w *world) create(q queuePlan) {
	attributes := map[string]string{"VisibilityTimeout": strconv.Itoa(q.visibility)}
	if q.maxReceives > 0 {
		_, err := w.sqs.CreateQueue(redrivePrefix+q.name, nil)
		w.must(err)
		attributes["RedrivePolicy"] = fmt.Sprintf(`{"deadLetterTargetArn":"arn:aws:sqs:us-east-1:000000000000:%s","maxReceiveCount":%d}`, redrivePrefix+q.name, q.maxReceives)
	}
	url, err := w.sqs.CreateQueue(q.name, attributes)
	w.must(err)
	binding := spec.Binding{QueueURL: url, OnMismatch: q.onMismatch, Split: q.split}
	if q.filter {
		binding.Filter = filterOn(".binding")
	}
	if q.sns {
		binding.Unwrap = append(binding.Unwrap, spec.WrapperSNS)
	}
	if q.objects {
		binding.Unwrap, binding.PayloadBuckets = append(binding.Unwrap, spec.WrapperS3Event), []string{payloadBucket}
	}
	if q.onMismatch != "" {
		binding.RoutingKeys = []string{string(check.Wanted)}
	}
	w.bindings = append(w.bindings, binding)
}

const redrivePrefix = "redriven-"

func (w *world) observe(e localsqs.Event) {
	if strings.HasPrefix(e.Queue, redrivePrefix) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	h := &w.history
	if e.Kind == localsqs.Sent {
		w.numbers[e.MessageID] = len(h.Messages)
		h.Messages, w.unsent = append(h.Messages, w.unsent[0]), w.unsent[1:]
	}
	h.Events = append(h.Events, check.Event{
		At: e.At.Sub(w.start), Kind: check.Kind(e.Kind), Message: w.numbers[e.MessageID],
		Duplicate: e.Duplicate, Receive: e.ReceiveCount, Call: callNumber(e.AccessKeyID), Until: e.HiddenUntil.Sub(w.start),
	})
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Error(err)
	}
}
