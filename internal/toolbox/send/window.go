package send

import "source-sqs/internal/sqs/sqsmodel"

// How far reading may run ahead of SQS's answers. On a FIFO queue, it is also how far other groups are looked for.
const (
	windowMessages = 10_000
	windowBytes    = 16 << 20
)

// A window holds the messages that are read but not yet stored by SQS.
//
// On a FIFO queue it lets out one message of a group at a time. SQS can refuse one
// entry of a batch and store the next, and no retry could then put the two in order.
type window struct {
	fifo            bool
	messages, bytes int
	ready           []*message
	blocked         map[string][]*message // by group, for each that has a message ready or in a call
}

func (w *window) full() bool { return w.messages >= windowMessages || w.bytes >= windowBytes }

func (w *window) add(m *message) {
	w.messages++
	w.bytes += m.composedSize
	if waiting, busy := w.blocked[m.GroupID]; busy {
		w.blocked[m.GroupID] = append(waiting, m)
		return
	}
	if w.fifo {
		w.blocked[m.GroupID] = nil
	}
	w.ready = append(w.ready, m)
}

// remove forgets a message that SQS has stored, and makes the next of its group ready.
func (w *window) remove(m *message) {
	w.messages--
	w.bytes -= m.composedSize
	waiting := w.blocked[m.GroupID]
	if len(waiting) == 0 {
		delete(w.blocked, m.GroupID)
		return
	}
	w.ready = append(w.ready, waiting[0])
	waiting[0], w.blocked[m.GroupID] = nil, waiting[1:]
}

// batchIsFull reports whether waiting for more messages would add none to the next batch.
func (w *window) batchIsFull() bool {
	if len(w.ready) >= sqsmodel.MaxEntries {
		return true
	}
	size := 0
	for _, m := range w.ready {
		size += m.composedSize
	}
	return size >= sqsmodel.MaxBytes
}

// take returns as many ready messages as fit in a call, after passing each through prepare.
func (w *window) take(prepare func(message) *message) (batch []*message) {
	for size := 0; len(w.ready) > 0 && len(batch) < sqsmodel.MaxEntries; {
		m := prepare(*w.ready[0])
		if size += m.Size(); size > sqsmodel.MaxBytes {
			break
		}
		batch = append(batch, m)
		w.ready[0], w.ready = nil, w.ready[1:]
	}
	return batch
}
