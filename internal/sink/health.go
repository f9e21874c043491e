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
	log  logrus.FieldLogger
	what string // is written

	mu       sync.Mutex
	failure  error
	loggedAt time.Time
	lasting  bool // whether the failure logged then was
	reported bool // the present outage was logged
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
	lasting := IsPermanent(err)
	if time.Since(h.loggedAt) < reminderInterval && (h.lasting || !lasting) {
		return
	}
	h.loggedAt, h.lasting, h.reported = time.Now(), lasting, true
	log := h.log.Warnf
	if lasting {
		log = h.log.Errorf
	}
	log("Cannot write %s, and will go on trying: %v", h.what, err)
}

func (h *health) trouble() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failure
}
