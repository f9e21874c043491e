package lake_test

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"syscall"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// replicas runs several captures of one queue, and replaces each one that it kills.
// Every process has its own access key, which tells the server who is calling.
type replicas struct {
	command harness.Command
	queue   *harness.Queue
	running map[string]*harness.Process // by access key
	started int

	mu            sync.Mutex
	deliveries    int
	holdNext      bool            // the next process that deletes is to be held
	held          map[string]bool // the keys whose deletes never reach the queue
	lastHeld      string
	notDeleted    map[string]bool // the IDs in those deletes, until they are delivered again
	storedRepeats int             // deliveries of messages that were already stored
}

func startReplicas(q *harness.Queue, command harness.Command, count int) *replicas {
	r := &replicas{
		command: command, queue: q,
		running: map[string]*harness.Process{}, held: map[string]bool{}, notDeleted: map[string]bool{},
	}
	q.Local.Intercept(r.holdDeletes)
	q.Local.Observe(r.countDeliveries)
	for range count {
		r.start()
	}
	return r
}

func (r *replicas) start() {
	key := fmt.Sprint(harness.AccessKey, r.started)
	r.started++
	r.running[key] = r.command.WithEnv("AWS_ACCESS_KEY_ID=" + key).Start(r.queue.T)
}

func (r *replicas) holdDeletes(call localsqs.Call) localsqs.Fault {
	// The permission check at start deletes with a handle that no message has.
	if call.Action != "DeleteMessageBatch" || len(call.MessageIDs) == 0 || call.MessageIDs[0] == "" {
		return localsqs.Fault{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holdNext && !r.held[call.AccessKeyID] {
		r.holdNext, r.held[call.AccessKeyID], r.lastHeld = false, true, call.AccessKeyID
	}
	if !r.held[call.AccessKeyID] {
		return localsqs.Fault{}
	}
	for _, id := range call.MessageIDs {
		r.notDeleted[id] = true
	}
	return localsqs.Fault{Hang: true}
}

func (r *replicas) countDeliveries(event localsqs.Event) {
	if event.Kind != localsqs.Delivered {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deliveries++
	if r.notDeleted[event.MessageID] {
		delete(r.notDeleted, event.MessageID)
		r.storedRepeats++
	}
}

// await waits for a condition on the fields that the mutex guards.
func (r *replicas) await(what string, happened func() bool) {
	r.queue.T.Helper()
	harness.Eventually(r.queue.T, what, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return happened()
	})
}

// awaitDeliveries calls send, and waits for this many more deliveries.
func (r *replicas) awaitDeliveries(count int, send func()) {
	r.queue.T.Helper()
	r.mu.Lock()
	target := r.deliveries + count
	r.mu.Unlock()
	send()
	r.await(fmt.Sprint(count, " deliveries"), func() bool { return r.deliveries >= target })
}

// awaitRecovery waits until stored messages have begun to return, and the queue holds at most this many.
func (r *replicas) awaitRecovery(backlog int) {
	r.queue.T.Helper()
	r.await("a stored message to be delivered again", func() bool { return r.storedRepeats > 0 })
	harness.Eventually(r.queue.T, fmt.Sprint("a backlog of at most ", backlog), func() bool {
		depth := r.queue.Local.Depth(r.queue.Name)
		return depth.Visible+depth.InFlight <= backlog
	})
}

// killBeforeDelete calls send, and kills the next process that has stored messages and tries to delete them.
func (r *replicas) killBeforeDelete(send func()) {
	r.queue.T.Helper()
	r.mu.Lock()
	r.holdNext = true
	r.mu.Unlock()
	send()
	var key string
	r.await("a delete", func() bool {
		key = r.lastHeld
		return !r.holdNext
	})
	r.kill(key)
}

// killOldest kills the process that has run the longest, whatever it is doing.
func (r *replicas) killOldest() {
	r.queue.T.Helper()
	for n := range r.started {
		if key := fmt.Sprint(harness.AccessKey, n); r.running[key] != nil {
			r.kill(key)
			return
		}
	}
}

// killAll kills every process at the same moment.
func (r *replicas) killAll() {
	r.queue.T.Helper()
	keys := slices.Collect(maps.Keys(r.running))
	for _, key := range keys {
		r.running[key].Signal(syscall.SIGSTOP)
	}
	for _, key := range keys {
		r.kill(key)
	}
}

func (r *replicas) kill(key string) {
	r.queue.T.Helper()
	// A delete that it sent just before the kill must not be taken for a running process's.
	r.mu.Lock()
	r.held[key] = true
	r.mu.Unlock()
	r.running[key].Signal(syscall.SIGKILL)
	r.running[key].Wait().WantStatus(-1)
	delete(r.running, key)
	r.start()
}

// stop ends every process cleanly, and returns the number of deliveries of messages that were already stored.
func (r *replicas) stop() (storedRepeats int) {
	r.queue.T.Helper()
	for _, p := range r.running {
		p.Signal(syscall.SIGTERM)
		p.Wait().WantStatus(0)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.storedRepeats
}
