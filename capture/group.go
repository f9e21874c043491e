package capture

import (
	"maps"
	"time"
)

// blockedGroups are the FIFO groups whose first message went back to the queue, by group. The ledger's mutex guards it.
type blockedGroups map[string]blocker

// A blocker is the message that the rest of its group waits behind.
type blocker struct {
	id  string
	due time.Time // when SQS should deliver it again
}

func (b blockedGroups) block(group, id string, hiddenFor time.Duration) {
	if len(b) >= maxMet {
		clear(b) // they only feed a gauge, and those that are still blocked come back
	}
	b[group] = blocker{id, time.Now().Add(hiddenFor)}
}

// noteHead unblocks a group that now begins with another message, since another consumer must have taken the blocker.
func (b blockedGroups) noteHead(group, id string) {
	if b[group].id != id {
		delete(b, group)
	}
}

func (b blockedGroups) noteCommit(group, id string) {
	if b[group].id == id {
		delete(b, group)
	}
}

// count leaves out the groups whose blocker was due before cutoff, and never came.
func (b blockedGroups) count(cutoff time.Time) int {
	maps.DeleteFunc(b, func(_ string, m blocker) bool { return m.due.Before(cutoff) })
	return len(b)
}
