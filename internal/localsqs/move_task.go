package localsqs

import (
	"cmp"
	"time"
)

// A taskStatus is the state of a message move task. Cancelling takes no time here, so there is no CANCELLING.
type taskStatus string

const (
	taskRunning   taskStatus = "RUNNING"
	taskCompleted taskStatus = "COMPLETED"
	taskCancelled taskStatus = "CANCELLED"
	taskFailed    taskStatus = "FAILED"
)

// A moveTask moves messages out of a dead-letter queue, oldest first. The server's lock guards it.
type moveTask struct {
	handle         string
	source         *queue
	destinationARN string // if empty, each message returns to the queue that it came from
	rate           *int   // messages a second, if the caller set a limit
	startedAt      instant
	toMove         int

	// lastPosition is that of the source's newest message at the start. Later ones stay, or else
	// a message that keeps failing would be moved back forever.
	lastPosition int64

	status        taskStatus
	failureReason string
	moved         int
}

// run moves one message per tick, until the task ends or the server closes.
func (t *moveTask) run() {
	ticker := time.NewTicker(time.Second / time.Duration(valueOr(t.rate, maxMoveRate)))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if t.step() != taskRunning {
				return
			}
		case <-t.source.server.open.Done():
			return
		}
	}
}

// step moves the next message, if there is one, and returns the task's new status.
func (t *moveTask) step() taskStatus {
	t.source.server.mu.Lock()
	defer t.source.server.mu.Unlock()
	if t.status != taskRunning {
		return t.status
	}
	t.source.advance()
	defer t.source.servePolls()

	if m := t.next(); m != nil {
		if err := t.move(m); err != nil {
			_, _, code := asAPIError(err).shape()
			t.status, t.failureReason = taskFailed, code
			return t.status
		}
	}
	if t.next() == nil {
		t.status = taskCompleted
	}
	return t.status
}

// next returns the message to move next, or nil. It takes only what a receive could, which keeps FIFO groups in order.
func (t *moveTask) next() *message {
	if m := t.source.ready.first(); m != nil && m.position <= t.lastPosition {
		return m
	}
	return nil
}

// move replaces a message with a new one in its destination. After an error, the message is still in the source.
func (t *moveTask) move(m *message) error {
	destination, err := t.destinationOf(m)
	if err != nil {
		return err
	}
	if err := destination.check(m.content); err != nil {
		return err
	}
	t.source.remove(m, Moved, "")
	t.moved++

	// This bypasses deduplication, which could drop the message as a repeat of its own first send.
	destination.advance()
	destination.add(destination.newMessage(m.content, m.deduplicationID), destination.delay)
	destination.servePolls()
	return nil
}

func (t *moveTask) destinationOf(m *message) (*queue, error) {
	arn := cmp.Or(t.destinationARN, m.sourceARN)
	if arn == "" {
		return nil, refuse("CouldNotDetermineMessageSource", "The message was sent straight to the dead-letter queue.")
	}
	destination := t.source.server.queues[nameInARN(arn)]
	if !t.source.suits(destination) {
		return nil, errNoQueue()
	}
	return destination, nil
}
