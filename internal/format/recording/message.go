package recording

import (
	"crypto/md5"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/document"
)

// textAttributes maps the name of each system attribute that is text to its field in m.
func textAttributes(m *document.Message) map[string]*string {
	return map[string]*string{
		"MessageGroupId":           &m.GroupID,
		"SequenceNumber":           &m.SequenceNumber,
		"MessageDeduplicationId":   &m.DeduplicationID,
		"AWSTraceHeader":           &m.TraceHeader,
		"DeadLetterQueueSourceArn": &m.SourceQueueARN,
	}
}

// ToMessage converts a message from the SDK's form, which recordings have, to the engine's.
func ToMessage(received types.Message) *document.Message {
	m := &document.Message{ID: aws.ToString(received.MessageId), Body: []byte(aws.ToString(received.Body))}
	for name, field := range textAttributes(m) {
		*field = received.Attributes[name]
	}
	// As in a capture, a malformed timestamp or count is ignored.
	if millis, err := strconv.ParseInt(received.Attributes["SentTimestamp"], 10, 64); err == nil {
		m.SentAt = time.UnixMilli(millis)
	}
	m.ReceiveCount, _ = strconv.Atoi(received.Attributes["ApproximateReceiveCount"])
	for _, name := range slices.Sorted(maps.Keys(received.MessageAttributes)) {
		a := received.MessageAttributes[name]
		attribute := document.Attribute{Name: name, DataType: aws.ToString(a.DataType), Value: a.BinaryValue}
		if !attribute.Binary() {
			attribute.Value = []byte(aws.ToString(a.StringValue))
		}
		m.Attributes = append(m.Attributes, attribute)
	}
	return m
}

// FromMessage is the reverse of [ToMessage].
func FromMessage(m *document.Message) types.Message {
	system := map[string]string{"SentTimestamp": strconv.FormatInt(m.SentAt.UnixMilli(), 10)}
	for name, field := range textAttributes(m) {
		if *field != "" {
			system[name] = *field
		}
	}
	if m.ReceiveCount > 0 {
		system["ApproximateReceiveCount"] = strconv.Itoa(m.ReceiveCount)
	}
	attributes := make(map[string]types.MessageAttributeValue, len(m.Attributes))
	for _, a := range m.Attributes {
		if a.Binary() {
			attributes[a.Name] = types.MessageAttributeValue{DataType: &a.DataType, BinaryValue: a.Value}
		} else {
			attributes[a.Name] = types.MessageAttributeValue{DataType: &a.DataType, StringValue: new(string(a.Value))}
		}
	}
	sum := md5.Sum(m.Body)
	return types.Message{
		MessageId: &m.ID, Body: new(string(m.Body)), MD5OfBody: new(hex.EncodeToString(sum[:])),
		Attributes: system, MessageAttributes: attributes,
	}
}
