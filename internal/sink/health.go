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
	log logrus.FieldLogger

	mu       sync.Mutex
	proven   bool // some write has succeeded
	failure  error
	buriedAt time.Time // when dead letters were last logged
	loggedAt time.Time // and a failure
	lasting  bool // whether the failure logged then was
	reported bool // the present outage was logged
}

func (h *health) succeeded() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.reported {
		h.log.Info("Writes succeed again")
	}
	h.proven, h.failure, h.reported = true, nil, false
}

func (h *health) failed(what string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failure = err
	lasting := IsLasting(err)
	if time.Since(h.loggedAt) < reminderInterval && (h.lasting || !lasting) {
		return
	}
	h.loggedAt, h.lasting, h.reported = time.Now(), lasting, true
	log := h.log.Warnf
	if lasting {
		log = h.log.Errorf
	}
	log("Cannot write %s, and will go on trying; the messages stay in their queue: %v", what, err)
}

// buried notes that dead letters were written, the first of them for this reason.
func (h *health) buried(reason error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failure = nil
	if time.Since(h.buriedAt) >= reminderInterval {
		h.buriedAt = time.Now()
		h.log.Warnf("Documents are going to the dead-letter queue: %v", reason)
	}
}

func (h *health) everSucceeded() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.proven
}

func (h *health) trouble() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failure
}
