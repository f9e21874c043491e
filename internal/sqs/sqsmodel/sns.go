package sqsmodel

import (
	"encoding/base64"
	"strings"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
)

// An SNSEnvelope holds the standard members as raw, unvalidated JSON. A missing member is nil.
type SNSEnvelope struct {
	Type, Message, MessageID, TopicARN, Timestamp, Subject, SequenceNumber, Attributes []byte

	Repeated bool // a standard member appeared twice, and the last was kept
}

// ParseSNS splits a JSON object into the standard members and the rest, which it passes to other.
func ParseSNS(body []byte, other func(key, value []byte)) (e SNSEnvelope, isObject bool) {
	isObject = jsonwalk.Members(body, func(key, value []byte) {
		if field := e.field(jsonwalk.Unquote(key)); field != nil {
			*field, e.Repeated = value, e.Repeated || *field != nil
		} else {
			other(key, value)
		}
	})
	return e, isObject
}

func (e *SNSEnvelope) field(name []byte) *[]byte {
	switch strings.ToLower(string(name)) {
	case "type":
		return &e.Type
	case "message":
		return &e.Message
	case "messageid":
		return &e.MessageID
	case "topicarn":
		return &e.TopicARN
	case "timestamp":
		return &e.Timestamp
	case "subject":
		return &e.Subject
	case "sequencenumber":
		return &e.SequenceNumber
	case "messageattributes":
		return &e.Attributes
	}
	return nil
}

// IsNotification reports whether the envelope carries a published message.
func (e *SNSEnvelope) IsNotification() bool {
	return string(jsonwalk.Unquote(e.Type)) == "Notification"
}

// ParseSNSAttribute decodes one value of Attributes. exact is false unless it has just a valid Type and Value.
func ParseSNSAttribute(object []byte) (_ document.Attribute, exact bool) {
	dataType, value, exact := jsonwalk.StringPair(object, "Type", "Value")
	attribute := document.Attribute{DataType: string(dataType), Value: value}
	if attribute.Binary() {
		decoded, err := base64.StdEncoding.AppendDecode([]byte{}, value)
		if err != nil {
			return document.Attribute{}, false
		}
		attribute.Value = decoded
	}
	return attribute, exact
}
