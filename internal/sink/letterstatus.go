package sink

import (
	"sync"

	"github.com/sirupsen/logrus"
	"golang.org/x/time/rate"
)

// A letterStatus follows the writes to one dead-letter queue. The sinks that write to it share one.
type letterStatus struct {
	health   health
	warnings rate.Sometimes

	mu     sync.Mutex
	counts map[string]int64 // by queue URL
}

func newLetterStatus(log logrus.FieldLogger) *letterStatus {
	return &letterStatus{
		health:   health{log: log, message: "Cannot write dead letters; retrying"},
		warnings: rate.Sometimes{Interval: reminderInterval},
		counts:   map[string]int64{},
	}
}

func (s *letterStatus) count(records []*Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range records {
		s.counts[r.QueueURL]++
	}
}

func (s *letterStatus) countOf(queueURL string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[queueURL]
}
