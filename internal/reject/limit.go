package reject

import (
	"fmt"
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
	// maxRemembered bounds the IDs of a streak that never ends. A message that is forgotten only counts again.
	maxRemembered = 100_000
)

// An ID identifies a message, so that all its parts and redeliveries count once.
type ID struct{ QueueURL, MessageID string }

// A Limit counts the messages with a rejection since a document was last accepted. A sink or a stage that rejects
// everything is probably misconfigured, and must not turn a backlog into dead letters. It is safe for concurrent use.
type Limit struct {
	Max     int    // zero means no limit
	Subject string // what rejects, as in "the sink"

	clean    atomic.Bool // a document was accepted, and none rejected since
	mu       sync.Mutex
	accepted bool
	rejected map[ID]bool
	pace     *rate.Limiter // nil below the limit
}

// A Verdict says what follows from a rejection.
type Verdict struct {
	// Stands is false if the document is to be tried again after [Interval].
	Stands bool
	// Failure is set while the limit is reached.
	Failure error
	// Fatal is set with Failure if no document was ever accepted, so that the run should end.
	Fatal bool
}

// Accept ends the streak.
func (l *Limit) Accept() {
	if l.clean.Load() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.accepted, l.rejected, l.pace = true, nil, nil
	l.clean.Store(true)
}

// AnyAccepted reports whether Accept was ever called.
func (l *Limit) AnyAccepted() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.accepted
}

// Reached reports whether the streak is as long as the limit.
func (l *Limit) Reached() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pace != nil
}

// Reject counts a rejection.
func (l *Limit) Reject(id ID, reason error) Verdict {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clean.Store(false)
	v := Verdict{Stands: l.count(id), Fatal: l.pace != nil && !l.accepted}
	if v.Fatal {
		v.Failure = fmt.Errorf("%s rejected %d messages in a row and accepted none (%w), so the rest stay in the queue: "+
			"fix that or, if the messages are at fault, raise sink.max_consecutive_rejections", l.Subject, l.Max, reason)
	} else if l.pace != nil {
		v.Failure = fmt.Errorf("%s rejected %d messages in a row (%w), which is sink.max_consecutive_rejections: "+
			"until a document is accepted, only one message a second counts as rejected", l.Subject, l.Max, reason)
	}
	return v
}

func (l *Limit) count(id ID) (stands bool) {
	switch {
	case l.Max == 0, l.rejected[id]:
		return true
	case l.pace != nil && (!l.accepted || !l.pace.Allow()):
		return false
	case l.rejected == nil, len(l.rejected) >= max(l.Max, maxRemembered):
		l.rejected = map[ID]bool{}
	}
	if l.rejected[id] = true; l.pace == nil && len(l.rejected) >= l.Max {
		l.pace = rate.NewLimiter(rate.Every(Interval), 1)
	}
	return true
}
