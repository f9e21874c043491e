package protocol

import (
	"fmt"
	"slices"
	"sync"

	"source-sqs/capture"
)

// checkpoints holds the receipts of each checkpoint that Flow has yet to
// acknowledge. Acknowledgements carry only a count, so checkpoints are matched by order.
type checkpoints struct {
	mu       sync.Mutex
	receipts [][]capture.Receipt // oldest first
	emptied  chan struct{}       // nil unless someone waits
}

// record adds a checkpoint, which must not have been written yet.
func (c *checkpoints) record(receipts []capture.Receipt) {
	receipts = slices.Clone(receipts)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.receipts = append(c.receipts, receipts)
}

// acknowledge commits the n oldest checkpoints, or none if there are fewer.
func (c *checkpoints) acknowledge(n uint32) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if uint64(n) > uint64(len(c.receipts)) {
		return fmt.Errorf("the runtime acknowledged %d checkpoints with %d outstanding; their messages stay in the queue", n, len(c.receipts))
	}
	for _, receipts := range c.receipts[:n] {
		for _, receipt := range receipts {
			receipt.Commit()
		}
	}
	clear(c.receipts[:n])
	c.receipts = c.receipts[n:]
	c.notify()
	return nil
}

// settled returns a channel that is closed once no checkpoint is outstanding.
func (c *checkpoints) settled() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.emptied == nil {
		c.emptied = make(chan struct{})
	}
	emptied := c.emptied
	c.notify()
	return emptied
}

func (c *checkpoints) notify() {
	if len(c.receipts) == 0 && c.emptied != nil {
		close(c.emptied)
		c.emptied = nil
	}
}
