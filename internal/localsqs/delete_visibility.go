package localsqs

import (
	"cmp"
	"time"
)

const (
	maxVisibilitySeconds = 43_200
	visibilityCeiling    = maxVisibilitySeconds * time.Second // counted from the receive
)

// resolve finds a handle's message, which is nil if it has gone, and says whether the handle is its newest.
func (q *queue) resolve(text string) (m *message, newest bool, err error) {
	if text == "" {
		return nil, false, missingParameter("ReceiptHandle")
	}
	h, ok := parseHandle(text)
	if !ok || h.queue != q.serial {
		return nil, false, refuse("ReceiptHandleIsInvalid", "The input receipt handle %.200q is not a valid receipt handle for this queue.", text)
	}
	m = q.received[h.position]
	return m, m != nil && m.receiveCount == h.receiveCount, nil
}

// expired refuses a handle that is too old. SQS spells that differently in a batch.
func (r *request) expired() error {
	if r.isBatch() {
		return refuse("ReceiptHandleIsInvalid", "The receipt handle has expired.")
	}
	return invalidParameter("The value of parameter ReceiptHandle is invalid. Reason: The receipt handle has expired.")
}

func (q *queue) deleteMessage(r *request, e *entry) error {
	m, newest, err := q.resolve(e.ReceiptHandle)
	switch {
	case m == nil:
		return err // Deleting twice succeeds.
	case q.fifo && (!newest || m.state != inFlight):
		return r.expired()
	case !newest:
		return nil // SQS reports success and may or may not delete. Keeping the message is the harder case.
	case q.now > m.receivedAt.add(visibilityCeiling):
		return r.expired()
	}
	q.remove(m, Deleted, r.accessKeyID())
	return nil
}

func (q *queue) changeVisibility(r *request, e *entry) error {
	m, newest, err := q.resolve(e.ReceiptHandle)
	if err := cmp.Or(err, checkRange("VisibilityTimeout", e.VisibilityTimeout, 0, maxVisibilitySeconds)); err != nil {
		return err
	}
	timeout := seconds(valueOr(e.VisibilityTimeout, 0))
	switch {
	case m == nil:
		return invalidParameter("The value of parameter ReceiptHandle is invalid. Reason: Message does not exist or is not available for visibility timeout change.")
	case q.fifo && (!newest || m.state != inFlight):
		return r.expired()
	case !newest:
		return refuse("MessageNotInflight", "The message has been received again since this handle was given.")
	case q.now.add(timeout) > m.receivedAt.add(visibilityCeiling):
		return invalidParameter("Value %.0f for parameter VisibilityTimeout is invalid. Reason: Total VisibilityTimeout for the message is beyond the limit [%d seconds].", timeout.Seconds(), maxVisibilitySeconds)
	}
	m.changed = true
	if timeout == 0 {
		q.move(m, visible, 0)
		q.report(Released, m, r.accessKeyID())
	} else {
		q.move(m, inFlight, timeout)
		q.report(Extended, m, r.accessKeyID())
	}
	return nil
}
