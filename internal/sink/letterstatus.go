package sink

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/sirupsen/logrus"
	"golang.org/x/time/rate"

	"source-sqs/internal/reject"
)

// A letterStatus follows the writes of one sink to the dead-letter store.
type letterStatus struct {
	health   health
	warnings rate.Sometimes
	silence  silence
	latest   atomic.Pointer[Problem]

	mu     sync.Mutex
	bySink map[string]int64 // by the sink whose filter or transform failed
}

func newLetterStatus(log logrus.FieldLogger) *letterStatus {
	return &letterStatus{
		health:   health{log: log, message: "Cannot write dead letters; retrying"},
		warnings: rate.Sometimes{Interval: reminderInterval},
		silence:  silence{log: log, subject: "The dead-letter store"},
		bySink:   map[string]int64{},
	}
}

func (s *letterStatus) count(records []*Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range records {
		rejection, _ := errors.AsType[*reject.Error](r.failure)
		s.bySink[cmp.Or(rejection, &reject.Error{}).Sink]++
	}
}

func (s *letterStatus) countBy(sink string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bySink[sink]
}
