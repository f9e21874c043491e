package localsqs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/format/recording"
)

// Load makes a new queue from a recording, whole or not at all, and returns its URL.
// The path names the queue if the recording does not.
//
// Messages keep their order, IDs, sent times, sequence numbers and attributes. They are all visible, and their
// receive counts and retention start afresh. A redrive policy has effect only if its target is a queue here.
func (s *Server) Load(from io.Reader, path string) (url string, err error) {
	reader, err := recording.NewFileReader(from, path)
	if err != nil {
		return "", err
	}
	q, err := s.recordedQueue(reader.Header)
	if err != nil {
		return "", reader.Locate(err)
	}
	// The queue's limit may have been lowered since a message was sent.
	maxSize := q.maxSize
	q.maxSize = maxMessageBytes
	var messages []*message
	for {
		recorded, err := reader.Read()
		if errors.Is(err, io.EOF) {
			q.maxSize = maxSize
			return s.install(q, messages)
		}
		if err != nil {
			return "", err
		}
		m, err := q.recordedMessage(recorded)
		if err != nil {
			return "", reader.Locate(err)
		}
		messages = append(messages, m)
	}
}

// recordedQueue makes the header's queue, which is not yet one of the server's.
func (s *Server) recordedQueue(header recording.Header) (*queue, error) {
	name := header.Queue
	if header.QueueURL != "" { // a binding's name need not say which kind its queue is
		if name = strings.TrimSuffix(name, ".fifo"); isFIFO(header.QueueURL) {
			name += ".fifo"
		}
	}
	q, err := s.newQueue(name)
	if err != nil {
		return nil, err
	}
	if err := checkSpelling(header.Attributes, types.QueueAttributeNameAll.Values()); err != nil {
		return nil, err
	}
	if !q.fifo && strings.EqualFold(header.Attributes["FifoQueue"], "true") {
		return nil, fmt.Errorf("queue %q is a FIFO queue, so its name must end in .fifo", q.name)
	}
	// A recording also has attributes that cannot be set, such as the depth.
	settable := maps.Clone(header.Attributes)
	maps.DeleteFunc(settable, func(name, _ string) bool { return rule(name, q.fifo) == nil })
	q.settings, err = q.changed(settable)
	return q, err
}

// checkSpelling refuses a known attribute in another letter case, which would be dropped as unknown.
func checkSpelling[Name ~string](attributes map[string]string, known []Name) error {
	for name := range attributes {
		for _, proper := range known {
			if name != string(proper) && strings.EqualFold(name, string(proper)) {
				return fmt.Errorf("the attribute %q must be spelt %s", name, proper)
			}
		}
	}
	return nil
}

var sequenceNumber = regexp.MustCompile(`^\d{0,39}$`) // up to 128 bits, or none

func (q *queue) recordedMessage(recorded types.Message) (*message, error) {
	system := recorded.Attributes
	if err := checkSpelling(system, types.MessageSystemAttributeNameAll.Values()); err != nil {
		return nil, err
	}
	sent := Message{
		Body: *recorded.Body, Attributes: map[string]Attribute{},
		GroupID: system["MessageGroupId"], DeduplicationID: system["MessageDeduplicationId"],
	}
	for name, a := range recorded.MessageAttributes {
		sent.Attributes[name] = Attribute{aws.ToString(a.DataType), aws.ToString(a.StringValue), a.BinaryValue}
	}
	c := newContent(sent)
	c.traceHeader, c.senderID = system["AWSTraceHeader"], cmp.Or(system["SenderId"], c.senderID)
	if err := q.check(c); err != nil {
		return nil, err
	}
	if sum := recorded.MD5OfMessageAttributes; sum != nil && !strings.EqualFold(*sum, attributesMD5(c.Attributes)) {
		return nil, errors.New("the attributes do not match their MD5OfMessageAttributes; record the queue again or, if they were changed on purpose, remove that field")
	}
	millis, err := strconv.ParseInt(system["SentTimestamp"], 10, 64)
	if err != nil || millis < 0 || millis > math.MaxInt64/int64(time.Millisecond) {
		return nil, fmt.Errorf("the SentTimestamp in Attributes must be milliseconds since 1970, not %.40q", system["SentTimestamp"])
	}
	if !sequenceNumber.MatchString(system["SequenceNumber"]) {
		return nil, fmt.Errorf("the SequenceNumber in Attributes must be up to 39 digits, not %.50q", system["SequenceNumber"])
	}
	return &message{
		content: c, id: *recorded.MessageId, sentAt: instant(time.UnixMilli(millis).UnixNano()),
		sequenceNumber: system["SequenceNumber"], deduplicationID: c.DeduplicationID,
		sourceARN: system["DeadLetterQueueSourceArn"],
	}, nil
}

func (s *Server) install(q *queue, messages []*message) (url string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues[q.name] != nil {
		return "", fmt.Errorf("there is a queue %q already; give the recording's header, or the file of the AWS CLI's output, another name", q.name)
	}
	s.register(q)
	for _, m := range messages {
		// Whatever is sent later must get a higher sequence number than those recorded.
		if n, ok := new(big.Int).SetString(m.sequenceNumber, 10); ok && n.Cmp(q.sequence) > 0 {
			q.sequence = n
		}
		if q.fifo && m.sequenceNumber == "" {
			m.sequenceNumber = q.nextSequenceNumber()
		}
		m.retainedFrom = q.now
		q.add(m, 0)
	}
	return queueURL(s.endpoint, q.name), nil
}
