package localsqs

import "time"

// An instant is a time in Unix nanoseconds: a third the size of a time.Time, in a backlog of millions.
type instant int64

func (i instant) add(d time.Duration) instant { return i + instant(d) }
func (i instant) time() time.Time             { return time.Unix(0, int64(i)) }
func (i instant) millis() int64               { return int64(i) / int64(time.Millisecond) }

// dedupInterval is how long SQS remembers deduplication IDs and receive attempts.
const dedupInterval = 5 * time.Minute

// A dedupCache remembers values by ID for dedupInterval.
type dedupCache[V any] struct {
	byID  map[string]*dedupEntry[V]
	byAge []*dedupEntry[V]
}

type dedupEntry[V any] struct {
	id    string
	value V
	until instant
}

func (r *dedupCache[V]) put(now instant, id string, value V) {
	if r.byID == nil {
		r.byID = map[string]*dedupEntry[V]{}
	}
	entry := &dedupEntry[V]{id, value, now.add(dedupInterval)}
	r.byID[id] = entry
	r.byAge = append(r.byAge, entry)
}

func (r *dedupCache[V]) get(now instant, id string) (value V, ok bool) {
	for len(r.byAge) > 0 && r.byAge[0].until <= now {
		if old := r.byAge[0]; r.byID[old.id] == old {
			delete(r.byID, old.id)
		}
		r.byAge[0], r.byAge = nil, r.byAge[1:]
	}
	if entry := r.byID[id]; entry != nil {
		return entry.value, true
	}
	return value, false
}
