package localsqs

import "container/heap"

// A ranking holds messages, lowest key first, and can remove any of them in logarithmic time.
type ranking struct {
	slot    int // which of a message's places is its place here
	entries []ranked
}

type ranked struct {
	key     int64
	message *message
}

// A message is in at most one ranking by state, and always in the one by expiry.
const (
	stateSlot = iota
	expirySlot
	slots
)

func (r *ranking) add(m *message, key int64) {
	r.entries = append(r.entries, ranked{key, m})
	m.places[r.slot] = int32(len(r.entries) - 1)
	heap.Fix(r, len(r.entries)-1)
}

func (r *ranking) remove(m *message) { heap.Remove(r, int(m.places[r.slot])) }

// first returns the message with the lowest key, or nil.
func (r *ranking) first() *message {
	if len(r.entries) == 0 {
		return nil
	}
	return r.entries[0].message
}

// due returns the first message if its key is a moment no later than now, or nil.
func (r *ranking) due(now instant) *message {
	if len(r.entries) == 0 || r.entries[0].key > int64(now) {
		return nil
	}
	return r.first()
}

// The rest is heap.Interface. Entries never pass through Push and Pop, where each would be allocated.

func (r *ranking) Len() int           { return len(r.entries) }
func (r *ranking) Less(i, j int) bool { return r.entries[i].key < r.entries[j].key }
func (r *ranking) Push(any)           { panic("localsqs: use ranking.add") }

func (r *ranking) Swap(i, j int) {
	r.entries[i], r.entries[j] = r.entries[j], r.entries[i]
	r.entries[i].message.places[r.slot] = int32(i)
	r.entries[j].message.places[r.slot] = int32(j)
}

func (r *ranking) Pop() any {
	last := len(r.entries) - 1
	r.entries[last] = ranked{}
	r.entries = r.entries[:last]
	return nil
}
