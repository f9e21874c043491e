package sink

import (
	"sync"
	"time"

	"github.com/sirupsen/logrus"
)

// hangAfter is how long a destination may answer no call before it counts as hanging.
const hangAfter = 12 * time.Second

// A silence times the calls of one kind from their latest answer, so that a destination that is working
// through several slow calls does not seem to hang.
type silence struct {
	log     logrus.FieldLogger
	subject string // what is called, to begin a sentence

	mu     sync.Mutex
	calls  int
	since  time.Time
	usual  time.Duration // the silence before the latest success
	alarm  *time.Timer
	warned bool // no call has succeeded since the warning
}

func (s *silence) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls++; s.calls == 1 {
		s.restart()
	}
}

func (s *silence) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.usual = time.Since(s.since)
	}
	if err == nil && s.warned {
		s.warned = false
		s.log.Info(s.subject + " answers again")
	}
	s.calls--
	s.restart()
}

func (s *silence) restart() {
	s.since = time.Now()
	switch {
	case s.calls == 0:
		s.alarm.Stop()
	case s.alarm == nil:
		s.alarm = time.AfterFunc(s.patience(), s.warn)
	default:
		s.alarm.Reset(s.patience())
	}
}

func (s *silence) patience() time.Duration { return max(hangAfter, s.usual*5/4) }

func (s *silence) warn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if length := s.unusualLength(); length > 0 && !s.warned {
		s.warned = true
		s.log.Warnf("%s has not answered for %s; messages wait until it does", s.subject, length.Round(time.Second))
	}
}

// hanging returns the length of the silence, or zero unless it is unusually long.
func (s *silence) hanging() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unusualLength()
}

func (s *silence) unusualLength() time.Duration {
	if length := time.Since(s.since); s.calls > 0 && length >= s.patience() {
		return length
	}
	return 0
}
