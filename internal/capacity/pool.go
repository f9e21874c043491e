package capacity

import (
	"context"
	"runtime"
	"slices"
	"sync"
)

// minGarbage is the least that is worth a collection.
const minGarbage = 4 << 20

// A Pool is the memory for large inputs, of whatever kind. A worker may wait for more of it while it holds some.
//
// Any number of claims share the common part. One that does not fit there gets the turn, with which it can grow to the
// limit without waiting. So some claim can always finish, and together they hold at most the common part and the limit.
type Pool struct {
	limit int

	mu      sync.Mutex
	common  int    // bytes that are free
	turn    *Claim // which holds none of common
	waiting []*request
	garbage int // given back since the last collection
}

type request struct {
	claim   *Claim
	size    int
	granted chan struct{}
}

// NewPool returns a Pool in which one claim may have limit bytes.
func NewPool(limit, common int) *Pool { return &Pool{limit: limit, common: common} }

// A Claim is what one worker holds of a Pool. It is not safe for concurrent use.
// While it holds any, the worker must not wait for anything that another could hold while that waits for the Pool.
type Claim struct {
	pool *Pool
	size int
}

// NewClaim returns a Claim that holds nothing.
func (p *Pool) NewClaim() Claim { return Claim{pool: p} }

// A ShortageError refuses a claim that would pass the limit of its pool. It continues a sentence, as [Shortage] does.
type ShortageError struct{ limit int }

func (e *ShortageError) Error() string { return "takes its message past " + leftFor(e.limit) }

// Holds reports whether the claim has any memory.
func (c *Claim) Holds() bool { return c.size > 0 }

// Room is how much more the claim may take.
func (c *Claim) Room() int { return c.pool.limit - c.size }

// tryTake takes more bytes if that needs no wait.
func (c *Claim) tryTake(more int) bool {
	if more == 0 || more > c.Room() {
		return more == 0
	}
	p := c.pool
	p.mu.Lock()
	granted := p.resize(c, c.size+more)
	p.mu.Unlock()
	if granted {
		c.collect()
	}
	return granted
}

// take waits for more bytes.
func (c *Claim) take(ctx context.Context, more int) error {
	p := c.pool
	if more == 0 {
		return nil
	} else if more > c.Room() {
		return &ShortageError{p.limit}
	}
	p.mu.Lock()
	granted := p.resize(c, c.size+more) || p.await(ctx, &request{c, c.size + more, make(chan struct{})})
	p.mu.Unlock()
	if !granted {
		return ctx.Err()
	}
	c.collect()
	return nil
}

// collect frees what earlier claims have left, since the collector would start only after the allocation that comes on top of it.
func (c *Claim) collect() {
	p := c.pool
	p.mu.Lock()
	due := p.turn == c && p.garbage > max(minGarbage, p.limit/4) && p.garbage+c.size > p.limit/2
	if due {
		p.garbage = 0
	}
	p.mu.Unlock()
	if due {
		runtime.GC()
	}
}

func (c *Claim) give(less int) {
	if less == 0 {
		return
	}
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.turn == c {
		p.garbage += less
	}
	p.resize(c, c.size-less)
}

// resize gives a claim a new size if there is room, and passes on what that frees.
// Even a claim that grows can free the turn, or what it had of common.
func (p *Pool) resize(c *Claim, size int) bool {
	granted := p.grant(c, size)
	if granted {
		p.serveWaiting()
	}
	return granted
}

func (p *Pool) serveWaiting() {
	for before := -1; before != len(p.waiting); { // one grant can make room for another
		before = len(p.waiting)
		p.waiting = slices.DeleteFunc(p.waiting, func(r *request) bool {
			granted := p.grant(r.claim, r.size)
			if granted {
				close(r.granted)
			}
			return granted
		})
	}
}

// grant gives a claim a new size, if there is room. There always is for a smaller one.
func (p *Pool) grant(c *Claim, size int) bool {
	free := p.common
	if p.turn != c {
		free += c.size
	}
	switch {
	case size <= free:
		if p.common = free - size; p.turn == c {
			p.turn = nil
		}
	case p.turn == nil || p.turn == c:
		p.common, p.turn = free, c
	default:
		return false
	}
	c.size = size
	return true
}

// await releases the mutex until the request is granted or ctx ends.
func (p *Pool) await(ctx context.Context, r *request) (granted bool) {
	p.waiting = append(p.waiting, r)
	p.mu.Unlock()
	select {
	case <-r.granted:
	case <-ctx.Done():
	}
	p.mu.Lock()
	at := slices.Index(p.waiting, r)
	if at >= 0 {
		p.waiting = slices.Delete(p.waiting, at, at+1)
	}
	return at < 0
}
