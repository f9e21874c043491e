package sink

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// DefaultMaxConsecutiveRejections is the default of sink.max_consecutive_rejections.
	DefaultMaxConsecutiveRejections = 100

	// rejectionInterval is the time between rejections while the limit is reached.
	rejectionInterval = time.Second
)

// A streak counts the documents rejected since one was last accepted, across all
// writers. It keeps a sink that rejects everything from dead-lettering a backlog.
type streak struct {
	limit  int // zero is no limit
	health health
	abort  func(error) // ends the capture

	mu       sync.Mutex
	rejected map[documentID]bool // so that redeliveries of one message count once
	accepted bool                // some document was, in this run
	limiter  *rate.Limiter       // nil below the limit
}

type documentID struct{ queueURL, key string }

// reset records that a document was accepted.
func (s *streak) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accepted, s.rejected, s.limiter = true, nil, nil
	s.health.succeeded()
}

func (s *streak) anyAccepted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accepted
}

// allow counts a rejected record, and reports whether to treat it as rejected. If not, the destination is probably
// at fault, and the record is retried.
func (s *streak) allow(r *Record) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := documentID{r.QueueURL, r.Key}
	switch {
	case s.limit == 0, s.rejected[id]:
		return true
	case s.limiter != nil && !s.accepted:
		return false
	case s.limiter != nil:
		s.reportFailing(r.failure)
		return s.limiter.Allow()
	case s.rejected == nil:
		s.rejected = map[documentID]bool{}
	}
	if s.rejected[id] = true; len(s.rejected) < s.limit {
		return true
	}

	s.limiter = rate.NewLimiter(rate.Every(rejectionInterval), 1)
	if s.accepted {
		s.reportFailing(r.failure)
	} else {
		s.abort(fmt.Errorf("the sink rejected %s in a row and accepted none (%w), so the rest stay in the queue: "+
			"fix the sink or, if the documents are at fault, raise sink.max_consecutive_rejections", documents(s.limit), r.failure))
	}
	return true
}

func (s *streak) reportFailing(rejection error) {
	s.health.failed(Permanent(fmt.Errorf("the sink rejected %s in a row (%w), which is sink.max_consecutive_rejections: "+
		"until it accepts one, only one a second counts as rejected", documents(s.limit), rejection)))
}

func documents(n int) string {
	if n == 1 {
		return "1 document"
	}
	return fmt.Sprintf("%d documents", n)
}
