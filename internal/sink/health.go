package sink

import (
	"sync"
	"time"

	"github.com/sirupsen/logrus"
)

// reminderInterval is how often a failure that goes on is logged again.
const reminderInterval = 30 * time.Second

// health follows the outcome of writes, and logs an outage without flooding the log.
type health struct {
	log     logrus.FieldLogger
	message string // logged when a write fails

	mu        sync.Mutex
	failure   error
	loggedAt  time.Time
	permanent bool // whether the failure logged last was permanent
	reported  bool // the present outage was logged
}

func (h *health) succeeded() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.reported {
		h.log.Info("Writes succeed again")
	}
	h.failure, h.reported = nil, false
}

func (h *health) failed(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failure = err
	permanent := IsPermanent(err)
	if time.Since(h.loggedAt) < reminderInterval && (h.permanent || !permanent) {
		return
	}
	h.loggedAt, h.permanent, h.reported = time.Now(), permanent, true
	level := logrus.WarnLevel
	if permanent {
		level = logrus.ErrorLevel
	}
	h.log.WithError(err).Log(level, h.message)
}

func (h *health) lastError() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failure
}
