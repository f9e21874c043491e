package capture

import (
	"math"
	"sync"
	"sync/atomic"
)

// minDeclines is how many messages in a row the sink may decline when MaxMessages is smaller than that.
const minDeclines = 10

// A quota implements MaxMessages. It lets exactly that many messages commit, and signals when they are deleted.
type quota struct {
	limit     int           // zero means no limit
	available atomic.Int64  // how many more may go to the sink
	undeleted atomic.Int64  // how many more must be deleted
	met       chan struct{} // closed when they are

	mu       sync.Mutex
	declined map[messageKey]bool // since the last commit
}

func newQuota(messages int) *quota {
	q := &quota{limit: max(0, messages), met: make(chan struct{}), declined: map[messageKey]bool{}}
	limit := int64(q.limit)
	if limit == 0 {
		limit = math.MaxInt64
	}
	q.available.Store(limit)
	q.undeleted.Store(limit)
	return q
}

func (q *quota) remaining() int64 { return q.available.Load() }

func (q *quota) take() bool {
	for n := q.available.Load(); n > 0; n = q.available.Load() {
		if q.available.CompareAndSwap(n, n-1) {
			return true
		}
	}
	return false
}

func (q *quota) giveBack() { q.available.Add(1) }

// recordDecline reports whether to give up on the quota: since the last commit, the sink has declined as
// many messages as were asked for, or the same one twice. Continuing would increase the receive count of every message.
func (q *quota) recordDecline(message messageKey) (giveUp bool) {
	if q.limit == 0 {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	again := q.declined[message]
	q.declined[message] = true
	return again || len(q.declined) >= max(q.limit, minDeclines)
}

func (q *quota) recordCommit() {
	if q.limit > 0 {
		q.mu.Lock()
		defer q.mu.Unlock()
		clear(q.declined)
	}
}

func (q *quota) recordDelete() {
	if q.undeleted.Add(-1) == 0 {
		close(q.met)
	}
}
