package localsqs

import "container/heap"

// A messageHeap holds messages, lowest key first, and can remove any of them in logarithmic time.
type messageHeap struct {
	slot    int // which of a message's indexes is its index here
	entries []heapEntry
}

type heapEntry struct {
	key     int64
	message *message
}

// A message is in at most one messageHeap by state, and always in the one by expiry.
const (
	stateSlot = iota
	expirySlot
	slots
)

func (r *messageHeap) add(m *message, key int64) {
	r.entries = append(r.entries, heapEntry{key, m})
	m.indexes[r.slot] = int32(len(r.entries) - 1)
	heap.Fix(r, len(r.entries)-1)
}

func (r *messageHeap) remove(m *message) { heap.Remove(r, int(m.indexes[r.slot])) }

// first returns the message with the lowest key, or nil.
func (r *messageHeap) first() *message {
	if len(r.entries) == 0 {
		return nil
	}
	return r.entries[0].message
}

// due returns the first message if its key is a moment no later than now, or nil.
func (r *messageHeap) due(now instant) *message {
	if len(r.entries) == 0 || r.entries[0].key > int64(now) {
		return nil
	}
	return r.first()
}

// The rest is heap.Interface. Entries never pass through Push and Pop, where each would be allocated.

func (r *messageHeap) Len() int           { return len(r.entries) }
func (r *messageHeap) Less(i, j int) bool { return r.entries[i].key < r.entries[j].key }
func (r *messageHeap) Push(any)           { panic("localsqs: use messageHeap.add") }

func (r *messageHeap) Swap(i, j int) {
	r.entries[i], r.entries[j] = r.entries[j], r.entries[i]
	r.entries[i].message.indexes[r.slot] = int32(i)
	r.entries[j].message.indexes[r.slot] = int32(j)
}

func (r *messageHeap) Pop() any {
	last := len(r.entries) - 1
	r.entries[last] = heapEntry{}
	r.entries = r.entries[:last]
	return nil
}
