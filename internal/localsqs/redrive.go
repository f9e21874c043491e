package localsqs

import (
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"
)

// A redrive is a queue's RedrivePolicy. The zero value is none.
type redrive struct {
	deadLetterARN   string
	maxReceiveCount int
}

func parseRedrive(policy string) (redrive, error) {
	if policy == "" {
		return redrive{}, nil
	}
	var fields struct {
		ARN   string          `json:"deadLetterTargetArn"`
		Count json.RawMessage `json:"maxReceiveCount"` // SQS takes a number or a string
	}
	err := json.Unmarshal([]byte(policy), &fields)
	count, _ := strconv.Atoi(strings.Trim(string(fields.Count), `"`))
	if err != nil || fields.ARN == "" || count < 1 || count > 1000 {
		return redrive{}, invalidParameter("The value of parameter RedrivePolicy is invalid. Reason: It must be JSON with a deadLetterTargetArn and a maxReceiveCount from 1 to 1000.")
	}
	return redrive{fields.ARN, count}, nil
}

// policy is the attribute as SQS gives it back, always with the count as a number.
func (r redrive) policy() string {
	return `{"deadLetterTargetArn":` + string(appendJSON(nil, r.deadLetterARN)) + `,"maxReceiveCount":` + strconv.Itoa(r.maxReceiveCount) + `}`
}

func (r redrive) target() string { return nameInARN(r.deadLetterARN) }

func (q *queue) suits(target *queue) bool {
	return target != nil && target != q && target.fifo == q.fifo
}

func (q *queue) checkTarget(r redrive) error {
	if !q.suits(q.server.queues[r.target()]) {
		return invalidParameter("The value of parameter RedrivePolicy is invalid. Reason: The dead-letter target must be another queue that exists and is of the same type.")
	}
	return nil
}

// deadLetterQueue is nil if there is no policy, or its target is missing.
func (q *queue) deadLetterQueue() *queue {
	if target := q.server.queues[q.target()]; q.suits(target) {
		return target
	}
	return nil
}

func (q *queue) isDeadLetterQueue() bool {
	for _, source := range q.server.queues {
		if source.deadLetterQueue() == q {
			return true
		}
	}
	return false
}

// deadLetter moves a message to the dead-letter queue if it has had all its deliveries, and reports whether it did.
func (q *queue) deadLetter(m *message, accessKeyID string) bool {
	if q.maxReceiveCount == 0 || m.receiveCount-m.earlierReceives < q.maxReceiveCount {
		return false
	}
	target := q.deadLetterQueue()
	if target == nil {
		return false
	}
	q.remove(m, Redriven, accessKeyID)
	target.advance()
	letter := m.clone()
	letter.sourceARN, letter.earlierReceives = q.arn(), m.receiveCount
	if q.fifo {
		letter.sequenceNumber, letter.deduplicationID, letter.retainedFrom = target.nextSequenceNumber(), m.id, target.now
	}
	target.add(letter, 0)
	q.pendingDLQ = target
	return true
}
