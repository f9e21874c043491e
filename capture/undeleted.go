package capture

import "sync"

// undeletedGeneration is how many messages are remembered at least, and half of how many at most.
const undeletedGeneration = maxHeld

// undeleted remembers committed messages that may come back, because their lease
// lapsed before the delete. They are then deleted with no second document.
// Forgetting one costs a duplicate, and nothing else.
type undeleted struct {
	mu           sync.Mutex
	newer, older map[messageKey]struct{}
}

// A message keeps its id in a dead-letter queue, which may be captured too.
type messageKey struct {
	binding int
	id      string
}

func (u *undeleted) add(binding int, id string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.newer == nil || len(u.newer) == undeletedGeneration {
		u.older, u.newer = u.newer, map[messageKey]struct{}{}
	}
	u.newer[messageKey{binding, id}] = struct{}{}
}

func (u *undeleted) has(binding int, id string) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	_, newer := u.newer[messageKey{binding, id}]
	_, older := u.older[messageKey{binding, id}]
	return newer || older
}
