package sink

import (
	"sync"
	"time"
)

// A batchLimit keeps batches small enough to be written in time. All writers share one.
type batchLimit struct {
	mu       sync.Mutex
	bytes    int           // zero until a write times out
	deadline time.Duration // how long that write had
}

// apply returns the traits with the limit in force.
func (l *batchLimit) apply(t Traits) Traits {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes > 0 && (t.MaxBytes == 0 || l.bytes < t.MaxBytes) {
		t.MaxBytes = l.bytes
	}
	return t
}

// timedOut limits batches to half the size of one that timed out.
func (l *batchLimit) timedOut(bytes int, after time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if half := max(1, bytes/2); l.bytes == 0 || half < l.bytes {
		l.bytes = half
	}
	l.deadline = after
}

// succeeded raises the limit to the size that should take half the deadline, at most doubling the batch.
func (l *batchLimit) succeeded(bytes int, took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes > 0 {
		growth := min(2, float64(l.deadline/2)/float64(max(1, took)))
		l.bytes = max(l.bytes, int(growth*float64(bytes)))
	}
}
