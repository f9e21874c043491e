package capture

import (
	"sync"

	"source-sqs/internal/sqs/capacity"
)

// undeletedGeneration is how many messages are remembered at least, and half of how many at most.
const undeletedGeneration = capacity.MaxHeld

// undeleted remembers committed messages that may come back, because their lease
// lapsed before the delete. They are then deleted with no second document.
// Forgetting one costs a duplicate, and nothing else.
type undeleted struct {
	mu           sync.Mutex
	newer, older map[messageKey]bool // whether the message was counted as deleted
}

// A message keeps its id in a dead-letter queue, which may be captured too.
type messageKey struct {
	binding int
	id      string
}

func (u *undeleted) add(message messageKey, counted bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.newer == nil || len(u.newer) == undeletedGeneration {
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
