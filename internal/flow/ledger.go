package flow

import (
	"fmt"
	"slices"
	"sync"

	"source-sqs/capture"
)

// A ledger holds the receipts of each checkpoint that Flow has yet to
// acknowledge. Flow acknowledges by count, so their order is all that names them.
type ledger struct {
	mu          sync.Mutex
	checkpoints [][]capture.Receipt // oldest first
	emptied     chan struct{}       // nil unless someone waits
}

// record adds a checkpoint, which must not have been written yet.
func (l *ledger) record(receipts []capture.Receipt) {
	receipts = slices.Clone(receipts)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.checkpoints = append(l.checkpoints, receipts)
}

// acknowledge commits the n oldest checkpoints, or none if there are fewer.
func (l *ledger) acknowledge(n uint32) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if uint64(n) > uint64(len(l.checkpoints)) {
		return fmt.Errorf("the runtime acknowledged %d checkpoints with %d outstanding; their messages stay in the queue", n, len(l.checkpoints))
	}
	for _, receipts := range l.checkpoints[:n] {
		for _, receipt := range receipts {
			receipt.Commit()
		}
	}
	clear(l.checkpoints[:n])
	l.checkpoints = l.checkpoints[n:]
	l.notify()
	return nil
}

// settled returns a channel that is closed once no checkpoint is outstanding.
func (l *ledger) settled() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.emptied == nil {
		l.emptied = make(chan struct{})
	}
	emptied := l.emptied
	l.notify()
	return emptied
}

func (l *ledger) notify() {
	if len(l.checkpoints) == 0 && l.emptied != nil {
		close(l.emptied)
		l.emptied = nil
	}
}
