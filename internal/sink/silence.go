package sink

import (
	"sync"
	"time"
)

// hangAfter is how long a destination may answer no call before it counts as hanging.
const hangAfter = 12 * time.Second

// A silence times the calls of one kind from their latest answer, so that a destination that is working
// through several slow calls does not seem to hang.
type silence struct {
	mu    sync.Mutex
	calls int
	since time.Time
	usual time.Duration // the silence before the latest success
}

func (s *silence) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls++; s.calls == 1 {
		s.since = time.Now()
	}
}

func (s *silence) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.usual = time.Since(s.since)
	}
	s.calls--
	s.since = time.Now()
}

// hanging returns the length of the silence, or zero unless it is unusually long.
func (s *silence) hanging() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if length := time.Since(s.since); s.calls > 0 && length >= max(hangAfter, s.usual*5/4) {
		return length
	}
	return 0
}
