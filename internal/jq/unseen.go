package jq

import (
	"iter"
	"sync/atomic"
)

// unseenPaths remembers which of an expression's requirements no document has met. It is safe for concurrent use.
type unseenPaths struct {
	required []*requirement
	isSeen   []atomic.Bool // for each requirement
}

func newUnseenPaths(stage string, e *expression) unseenPaths {
	required := addRequirements(nil, stage, e.trace, false)
	return unseenPaths{required, make([]atomic.Bool, len(required))}
}

// lackedBy notes the requirements that a document meets, and yields those that none has met.
func (u unseenPaths) lackedBy(document []byte) iter.Seq2[*requirement, presence] {
	return func(yield func(*requirement, presence) bool) {
		for i, r := range u.required {
			if u.isSeen[i].Load() {
				continue
			}
			if found := r.presenceIn(document); found == present {
				u.isSeen[i].Store(true)
			} else if !yield(r, found) {
				return
			}
		}
	}
}
