package capture

import (
	"math"
	"sync"
	"sync/atomic"
)

// fewestDeclines is how many messages in a row a capture with a small MaxMessages lets the sink decline.
const fewestDeclines = 10

// A quota lets exactly so many messages commit, and tells when they are deleted.
type quota struct {
	limit     int           // zero is none
	untaken   atomic.Int64  // how many more may go to the sink
	undeleted atomic.Int64  // how many more must be deleted
	met       chan struct{} // closed when they are

	mu       sync.Mutex
	declined map[messageKey]bool // since the last commit
}

// newQuota takes zero for no limit.
func newQuota(messages int) *quota {
	q := &quota{limit: max(0, messages), met: make(chan struct{}), declined: map[messageKey]bool{}}
	limit := int64(q.limit)
	if limit == 0 {
		limit = math.MaxInt64
	}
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

// noteDecline reports whether to give up on the quota: since the last commit, the sink has declined as
// many messages as were asked for, or the same one twice. Going on would spend deliveries of the whole queue.
func (q *quota) noteDecline(message messageKey) (giveUp bool) {
	if q.limit == 0 {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	again := q.declined[message]
	q.declined[message] = true
	return again || len(q.declined) >= max(q.limit, fewestDeclines)
}

func (q *quota) noteCommit() {
	if q.limit > 0 {
		q.mu.Lock()
		defer q.mu.Unlock()
		clear(q.declined)
	}
}

func (q *quota) deleted() {
	if q.undeleted.Add(-1) == 0 {
		close(q.met)
	}
}
