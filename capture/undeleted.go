package capture

import (
	"sync"

	"source-sqs/internal/capacity"
)

// undeleted remembers committed messages that may be delivered again, because their visibility
// timeout expired before the delete. Such a message is then deleted without a second document.
// It remembers at least the last capacity.MaxHeld messages. Forgetting one only causes a duplicate.
type undeleted struct {
	mu           sync.Mutex
	newer, older map[messageKey]bool // whether the message was counted as deleted
}

// A messageKey includes the binding, because a message keeps its ID in a dead-letter queue, which may be captured too.
type messageKey struct {
	binding int
	id      string
}

func (u *undeleted) add(message messageKey, counted bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.newer == nil || len(u.newer) == capacity.MaxHeld {
		u.older, u.newer = u.newer, map[messageKey]bool{}
	}
	u.newer[message] = counted
}

func (u *undeleted) find(message messageKey) (counted, found bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if counted, found = u.newer[message]; !found {
		counted, found = u.older[message]
	}
	return counted, found
}
