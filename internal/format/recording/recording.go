// Package recording is the stored form of a recorded queue.
//
// A recording is JSON Lines. The first line is a header:
//
//	{"format":"source-sqs-recording","version":1,"endLine":true,"queue":"orders","attributes":{"VisibilityTimeout":"30"}}
//
// Each later line is a message as ReceiveMessage gives it, without its receipt handle:
//
//	{"MessageId":"m-1","MD5OfBody":"49f68a5c8493ec2c0bf489821c21fc3b","Body":"hi","Attributes":{"SentTimestamp":"1700000000000"}}
//
// If the header has "endLine", the last line is this one, so that a truncated recording can be detected:
//
//	{"end":true}
package recording

import (
	"crypto/md5"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/sqs/sqsmodel"
)

const (
	formatName = "source-sqs-recording"
	version    = 1
	endLine    = `{"end":true}`

	// maxLineBytes leaves room for a 1 MiB message with every character escaped.
	maxLineBytes = 8 << 20
)

// A Header describes the queue that was recorded.
type Header struct {
	Queue      string            `json:"queue"`                // its name, or the one that its binding gave it
	QueueURL   string            `json:"queueUrl,omitempty"`   // set only if Queue is a binding's name
	Attributes map[string]string `json:"attributes,omitempty"` // as GetQueueAttributes gave them
}

// HeaderFor returns the header for a queue. name is its binding's, and may be empty.
func HeaderFor(queueURL, name string) Header {
	if name == "" {
		return Header{Queue: sqsmodel.QueueName(queueURL)}
	}
	return Header{Queue: name, QueueURL: queueURL}
}

// Origin is the inverse of [HeaderFor]. Without a name, the header knows the queue only by its own.
func (h Header) Origin() (queue, name string) {
	if h.QueueURL == "" {
		return h.Queue, ""
	}
	return h.QueueURL, h.Queue
}

// A formatVersion is the part of the first line that every version has.
type formatVersion struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type headerLine struct {
	formatVersion
	EndLine bool `json:"endLine,omitempty"`
	Header
}

type messageLine struct {
	ID                     string `json:"MessageId"`
	MD5OfBody              string `json:",omitempty"`
	Body                   string
	Attributes             map[string]string    `json:",omitempty"`
	MD5OfMessageAttributes string               `json:",omitempty"`
	MessageAttributes      map[string]attribute `json:",omitempty"`
	Masked                 []string             `json:",omitempty"` // the names that masks hid before it was stored
}

type endMark struct {
	End bool `json:"end"`
}

type attribute struct {
	DataType    string
	StringValue string `json:",omitempty"`
	BinaryValue []byte `json:",omitempty"`
}

// ErrChecksum is the error of a message that was damaged.
var ErrChecksum = errors.New("the body does not match its MD5OfBody")

func (l messageLine) check() error {
	err, sum := l.checkComplete(), md5.Sum([]byte(l.Body))
	if err == nil && l.MD5OfBody != "" && !strings.EqualFold(l.MD5OfBody, hex.EncodeToString(sum[:])) {
		return ErrChecksum
	}
	return err
}

func (l messageLine) checkComplete() error {
	switch {
	case l.ID == "":
		return errors.New("the message has no MessageId")
	case l.Body == "":
		return errors.New("the message has no Body")
	}
	return nil
}

func lineOf(m types.Message) messageLine {
	l := messageLine{
		ID: aws.ToString(m.MessageId), MD5OfBody: aws.ToString(m.MD5OfBody), Body: aws.ToString(m.Body),
		Attributes: m.Attributes, MD5OfMessageAttributes: aws.ToString(m.MD5OfMessageAttributes),
		MessageAttributes: map[string]attribute{},
	}
	for name, a := range m.MessageAttributes {
		l.MessageAttributes[name] = attribute{aws.ToString(a.DataType), aws.ToString(a.StringValue), a.BinaryValue}
	}
	return l
}

func (l messageLine) message() types.Message {
	m := types.Message{
		MessageId: &l.ID, MD5OfBody: optional(l.MD5OfBody), Body: &l.Body,
		Attributes: l.Attributes, MD5OfMessageAttributes: optional(l.MD5OfMessageAttributes),
	}
	if len(l.MessageAttributes) > 0 {
		m.MessageAttributes = map[string]types.MessageAttributeValue{}
	}
	for name, a := range l.MessageAttributes {
		m.MessageAttributes[name] = types.MessageAttributeValue{
			DataType: &a.DataType, StringValue: optional(a.StringValue), BinaryValue: a.BinaryValue,
		}
	}
	return m
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
