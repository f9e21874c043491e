// Package streak counts consecutive rejected messages. A sink or a stage that rejects every document
// is probably misconfigured, and must not turn a whole backlog into dead letters.
package streak

import (
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// DefaultLimit is the default of max_consecutive_rejections.
	DefaultLimit = 100
	// Interval is the time between rejections while the limit is reached.
	Interval = time.Second
)

// A State says how far a streak has come.
type State int

// The states.
const (
	BelowLimit   State = iota
	Failing            // the limit is reached, but a document was accepted earlier in this run
	NoneAccepted       // the limit is reached and none ever was, so the capture should end
)

// An ID identifies a message, so that all its parts and redeliveries count once.
type ID struct{ QueueURL, MessageID string }

// maxRemembered bounds the IDs of a streak that never ends. A message that is forgotten only counts again.
const maxRemembered = 100_000

// A Counter counts the messages with a rejection since a document was last accepted. It is safe for concurrent use.
type Counter struct {
	Limit int // zero means no limit

	clean    atomic.Bool // a document was accepted, and none rejected since
	mu       sync.Mutex
	accepted bool
	rejected map[ID]bool
	limiter  *rate.Limiter // nil below the limit
}

// Accept ends the streak.
func (c *Counter) Accept() {
	if c.clean.Load() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.accepted, c.rejected, c.limiter = true, nil, nil
	c.clean.Store(true)
}

// AnyAccepted reports whether Accept was ever called.
func (c *Counter) AnyAccepted() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.accepted
}

// Reject counts a rejection, and reports whether it stands. If it does not,
// the caller should try again after [Interval], unless the state is NoneAccepted.
func (c *Counter) Reject(id ID) (stands bool, _ State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clean.Store(false)
	switch {
	case c.Limit == 0, c.rejected[id]:
		return true, c.state()
	case c.limiter != nil:
		if stands = c.accepted && c.limiter.Allow(); stands {
			if len(c.rejected) >= max(c.Limit, maxRemembered) {
				clear(c.rejected)
			}
			c.rejected[id] = true
		}
		return stands, c.state()
	case c.rejected == nil:
		c.rejected = map[ID]bool{}
	}
	if c.rejected[id] = true; len(c.rejected) >= c.Limit {
		c.limiter = rate.NewLimiter(rate.Every(Interval), 1)
	}
	return true, c.state()
}

// State returns the current state.
func (c *Counter) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state()
}

func (c *Counter) state() State {
	switch {
	case c.limiter == nil:
		return BelowLimit
	case c.accepted:
		return Failing
	}
	return NoneAccepted
}
