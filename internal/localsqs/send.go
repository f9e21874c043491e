package localsqs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"time"

	"github.com/google/uuid"
)

type sendResult struct {
	MessageID                    string `json:"MessageId,omitempty"`
	SequenceNumber               string `json:",omitempty"`
	MD5OfMessageBody             string `json:",omitempty"`
	MD5OfMessageAttributes       string `json:",omitempty"`
	MD5OfMessageSystemAttributes string `json:",omitempty"`
}

func (s *Server) sendMessages(_ context.Context, r *request, out []byte) ([]byte, error) {
	entries, err := r.entries()
	if err != nil {
		return out, err
	}
	contents, size := make([]*content, len(entries)), 0
	for i, e := range entries {
		contents[i] = e.content()
		size += contents[i].size
	}
	if r.isBatch() && size > maxMessageBytes {
		return out, refuse("BatchRequestTooLong", "Batch requests cannot be longer than %d bytes. You have sent %d bytes.", maxMessageBytes, size)
	}
	return s.serveEntries(r, entries, out, func(q *queue, i int) (sendResult, error) {
		c := contents[i]
		if err := q.check(c); err != nil {
			return sendResult{}, err
		}
		if q.fifo && c.DeduplicationID == "" && !q.deduplicateByContent {
			return sendResult{}, invalidParameter("The queue should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly.")
		}
		result := q.send(c)
		result.MD5OfMessageBody = c.bodyMD5
		result.MD5OfMessageAttributes = attributesMD5(c.Attributes)
		result.MD5OfMessageSystemAttributes = attributesMD5(entries[i].MessageSystemAttributes)
		return result, nil
	})
}

func (e entry) content() *content {
	c := newContent(Message{
		Body: e.MessageBody, Attributes: e.MessageAttributes, Delay: seconds(valueOr(e.DelaySeconds, 0)),
		GroupID: e.MessageGroupID, DeduplicationID: e.MessageDeduplicationID,
	})
	c.noDelay = e.DelaySeconds != nil && *e.DelaySeconds == 0
	c.traceHeader = e.MessageSystemAttributes["AWSTraceHeader"].StringValue
	c.invalid = cmp.Or(checkRange("DelaySeconds", e.DelaySeconds, 0, maxDelaySeconds), c.invalid)
	return c
}

// check says why this queue would refuse the content, if it would.
func (q *queue) check(c *content) error {
	switch {
	case c.invalid != nil:
		return c.invalid
	case c.size > q.maxSize:
		return invalidParameter("One or more parameters are invalid. Reason: Message must be shorter than %d bytes.", q.maxSize)
	case q.fifo && c.GroupID == "":
		return missingParameter("MessageGroupId")
	case q.fifo && c.Delay > 0:
		return invalidParameter("The parameter DelaySeconds is not valid for a FIFO queue.")
	case !q.fifo && c.DeduplicationID != "":
		return invalidParameter("The parameter MessageDeduplicationId is not valid for a standard queue.")
	}
	return nil
}

// send enqueues the content, unless it repeats a recent send: that gets the first one's result.
func (q *queue) send(c *content) sendResult {
	id := c.DeduplicationID
	if id == "" && q.deduplicateByContent {
		sum := sha256.Sum256([]byte(c.Body))
		id = hex.EncodeToString(sum[:])
	}
	if id == "" {
		return q.enqueue(c, "")
	}
	key := id
	if q.deduplicateByGroup {
		key = c.GroupID + " " + id
	}
	result, repeated := q.sends.get(q.now, key)
	if !repeated {
		result = q.enqueue(c, id)
		q.sends.put(q.now, key, result)
	}
	return result
}

func (q *queue) enqueue(c *content, deduplicationID string) sendResult {
	m := q.newMessage(c, deduplicationID)
	delay := c.Delay
	if delay == 0 && (q.fifo || !c.noDelay) {
		delay = q.delay
	}
	q.add(m, delay)
	return sendResult{MessageID: m.id, SequenceNumber: m.sequenceNumber}
}

// newMessage makes a message that was sent just now, and is not in the queue yet.
func (q *queue) newMessage(c *content, deduplicationID string) *message {
	m := &message{content: c, id: q.server.newUUID(), sentAt: q.now, retainedFrom: q.now}
	if q.fifo {
		m.sequenceNumber, m.deduplicationID = q.nextSequenceNumber(), cmp.Or(deduplicationID, m.id)
	}
	return m
}

// Sequence numbers are like SQS's: they have 20 digits, overflow a uint64, and leave gaps.
// They start from the time, so those of a queue that is created again follow the old ones.
func firstSequenceNumber() *big.Int {
	first := new(big.Int).Mul(big.NewInt(189), big.NewInt(1e17))
	return first.Add(first, big.NewInt(256*time.Now().UnixMicro()))
}

func (q *queue) nextSequenceNumber() string {
	return q.sequence.Add(q.sequence, big.NewInt(256)).String()
}

// newUUID draws a version 4 UUID from the seed, so that a history can be run again.
func (s *Server) newUUID() string {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], s.random.Uint64()&^0xF000|0x4000)
	binary.BigEndian.PutUint64(id[8:], s.random.Uint64()>>2|1<<63)
	return id.String()
}
