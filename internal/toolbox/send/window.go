package send

import "source-sqs/internal/sqs/sqslimit"

// How far reading may run ahead of SQS's answers. On a FIFO queue, it is also how far other groups are looked for.
const (
	windowMessages = 10_000
	windowBytes    = 16 << 20
)

// A window holds the messages that are read and not yet settled.
//
// On a FIFO queue it lets out one message of a group at a time. SQS can refuse one
// entry of a batch and store the next, and no retry could then put the two in order.
type window struct {
	fifo            bool
	messages, bytes int
	ready           []*message
	behind          map[string][]*message // by group, for each that has a message ready or in a call
}

func (w *window) full() bool { return w.messages >= windowMessages || w.bytes >= windowBytes }

func (w *window) add(m *message) {
	w.messages++
	w.bytes += m.weight
	if waiting, busy := w.behind[m.GroupID]; busy {
		w.behind[m.GroupID] = append(waiting, m)
		return
	}
	if w.fifo {
		w.behind[m.GroupID] = nil
	}
	w.ready = append(w.ready, m)
}

// remove forgets a message that SQS has stored, and makes the next of its group ready.
func (w *window) remove(m *message) {
	w.messages--
	w.bytes -= m.weight
	waiting := w.behind[m.GroupID]
	if len(waiting) == 0 {
		delete(w.behind, m.GroupID)
		return
	}
	w.ready = append(w.ready, waiting[0])
	waiting[0], w.behind[m.GroupID] = nil, waiting[1:]
}

// batchIsFull reports whether waiting for more messages would add none to the next batch.
func (w *window) batchIsFull() bool {
	if len(w.ready) >= sqslimit.MaxEntries {
		return true
	}
	size := 0
	for _, m := range w.ready {
		size += m.weight
	}
	return size >= sqslimit.MaxBytes
}

// take returns as many ready messages as fit in a call, each as depart leaves it.
func (w *window) take(depart func(message) *message) (batch []*message) {
	for size := 0; len(w.ready) > 0 && len(batch) < sqslimit.MaxEntries; {
		m := depart(*w.ready[0])
		if size += m.Size(); size > sqslimit.MaxBytes {
			break
		}
		batch = append(batch, m)
		w.ready[0], w.ready = nil, w.ready[1:]
	}
	return batch
}
