package localsqs

import (
	"strconv"
	"strings"
	"time"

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

func (r redrive) target() string {
	return r.deadLetterARN[strings.LastIndexByte(r.deadLetterARN, ':')+1:]
}

// checkTarget accepts a policy that is none, or names another queue of the same kind.
func (q *queue) checkTarget(r redrive) error {
	if target := q.server.queues[r.target()]; r.deadLetterARN != "" && (target == nil || target == q || target.fifo != q.fifo) {
		return invalidParameter("The value of parameter RedrivePolicy is invalid. Reason: The dead-letter target must be another queue that exists and is of the same type.")
	}
	return nil
}

// deadLetterQueue is nil if there is no policy, or its target has been deleted.
func (q *queue) deadLetterQueue() *queue { return q.server.queues[q.target()] }

func (q *queue) takeDeadLetters(messages []*message, sourceARN string) {
	q.advance()
	for _, m := range messages {
		letter := m.clone()
		letter.sourceARN = sourceARN
		if q.fifo {
			letter.sequenceNumber, letter.deduplicationID, letter.retainedFrom = q.nextSequenceNumber(), m.id, q.now
		}
		q.add(letter, 0)
	}
	// Its polls are served apart from this call: queues may name each other, and the source is in mid-receive.
	if q.polls.Len() > 0 {
		time.AfterFunc(0, q.wake)
	}
}
