package kafka

import (
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"
)

// maxRecordBytes is the client's limit on one record, before compression. A topic's own limit is usually lower.
const maxRecordBytes = 16 << 20

// A clientPair is the clients that a write uses.
//
// When a broker refuses a batch because of one record, the client fails all that it holds for that partition,
// whichever write they came from. So those records are sent again through a client that one write has to itself.
type clientPair struct {
	shared *kgo.Client // its batches fit a broker's default limit

	exclusive     *kgo.Client // it also takes the records that are too large for the shared client
	exclusiveLock *semaphore.Weighted

	users int // guarded by the pool's mutex
}

func newClientPair(options []kgo.Opt) (*clientPair, error) {
	shared, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	exclusive, err := kgo.NewClient(append(slices.Clip(options), kgo.ProducerBatchMaxBytes(maxRecordBytes))...)
	if err != nil {
		shared.Close()
		return nil, err
	}
	return &clientPair{shared: shared, exclusive: exclusive, exclusiveLock: semaphore.NewWeighted(1)}, nil
}

func (c *clientPair) close() {
	c.shared.Close()
	c.exclusive.Close()
}

// A clientPool lends out the current clients, and replaces them when their view of a topic may be stale.
//
// A client never adopts the new ID of a topic that was created again. Purging the topic from it would lose records:
// it restarts at sequence 0 under the same producer ID and epoch, so a broker that still has the topic acknowledges
// the next batch as a duplicate, and does not store it. A new client has a new producer ID.
type clientPool struct {
	options []kgo.Opt

	mu      sync.Mutex
	current *clientPair
	open    []*clientPair // current, and those it replaced that are still in use
}

func newClientPool(options []kgo.Opt) (*clientPool, error) {
	clients, err := newClientPair(options)
	if err != nil {
		return nil, err
	}
	return &clientPool{options: options, current: clients, open: []*clientPair{clients}}, nil
}

// acquire returns the current clients, which the caller releases.
func (p *clientPool) acquire() *clientPair {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current.users++
	return p.current
}

// release closes replaced clients once their last write has finished.
func (p *clientPool) release(clients *clientPair) {
	p.mu.Lock()
	defer p.mu.Unlock()
	clients.users--
	if i := slices.Index(p.open, clients); i >= 0 && clients.users == 0 && clients != p.current {
		p.open = slices.Delete(p.open, i, i+1)
		clients.close()
	}
}

// replace gives later writes new clients, in place of those that the caller holds.
func (p *clientPool) replace(stale *clientPair) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if closed := len(p.open) == 0; closed || stale != p.current {
		return nil
	}
	clients, err := newClientPair(p.options)
	if err == nil {
		p.current, p.open = clients, append(p.open, clients)
	}
	return err
}

func (p *clientPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, clients := range p.open {
		clients.close()
	}
	p.open = nil
}
