package capture

import (
	"math"
	"sync/atomic"
)

// A quota lets exactly so many messages commit, and tells when they are deleted.
type quota struct {
	untaken   atomic.Int64  // how many more may go to the sink
	undeleted atomic.Int64  // how many more must be deleted
	met       chan struct{} // closed when they are
}

// newQuota takes zero for no limit.
func newQuota(messages int) *quota {
	limit := int64(messages)
	if limit <= 0 {
		limit = math.MaxInt64
	}
	q := &quota{met: make(chan struct{})}
	q.untaken.Store(limit)
	q.undeleted.Store(limit)
	return q
}

func (q *quota) remaining() int64 { return q.untaken.Load() }

func (q *quota) take() bool {
	for n := q.untaken.Load(); n > 0; n = q.untaken.Load() {
		if q.untaken.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func (q *quota) giveBack() { q.untaken.Add(1) }

func (q *quota) deleted() {
	if q.undeleted.Add(-1) == 0 {
		close(q.met)
	}
}
