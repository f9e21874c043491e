package sqsmodel

import "errors"

// ErrBlocked is why a message is held back when nothing is wrong with the message itself.
var ErrBlocked = errors.New("an earlier message of its group was not stored")

// A Group names a message group among those of all queues. Its ID is empty for a message of a standard queue.
type Group struct{ QueueURL, ID string }

// BlockedGroups is the set of groups in which a message has failed. The zero value is empty.
type BlockedGroups struct{ groups map[Group]bool }

// Add blocks a group. It ignores a message of a standard queue, which holds back no other.
func (b *BlockedGroups) Add(g Group) {
	if g.ID == "" {
		return
	}
	if b.groups == nil {
		b.groups = map[Group]bool{}
	}
	b.groups[g] = true
}

// Has reports whether the later messages of a group must be held back.
func (b *BlockedGroups) Has(g Group) bool { return b.groups[g] }
