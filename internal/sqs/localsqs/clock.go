package localsqs

import "time"

// An instant is a time in Unix nanoseconds: a third the size of a time.Time, in a backlog of millions.
type instant int64

func (i instant) add(d time.Duration) instant { return i + instant(d) }
func (i instant) time() time.Time             { return time.Unix(0, int64(i)) }
func (i instant) millis() int64               { return int64(i) / int64(time.Millisecond) }

// recallPeriod is how long SQS remembers deduplication IDs and receive attempts.
const recallPeriod = 5 * time.Minute

// A recall remembers values by ID for the recall period.
type recall[V any] struct {
	byID  map[string]*recalled[V]
	byAge []*recalled[V]
}

type recalled[V any] struct {
	id    string
	value V
	until instant
}

func (r *recall[V]) put(now instant, id string, value V) {
	if r.byID == nil {
		r.byID = map[string]*recalled[V]{}
	}
	entry := &recalled[V]{id, value, now.add(recallPeriod)}
	r.byID[id] = entry
	r.byAge = append(r.byAge, entry)
}

func (r *recall[V]) get(now instant, id string) (value V, ok bool) {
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
