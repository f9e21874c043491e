package unwrap

import (
	"encoding/base64"
	"regexp"
	"strings"
	"time"

	"source-sqs/document"
)

var topicARN = regexp.MustCompile(`^arn:aws[a-z-]*:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+(\.fifo)?$`)

// A notification is what an envelope says of its message, in the form of _meta.sns.
type notification struct {
	TopicARN       string               `json:"topicArn"`
	MessageID      string               `json:"messageId"`
	Subject        string               `json:"subject,omitempty"`
	Timestamp      string               `json:"timestamp"`
	SequenceNumber string               `json:"sequenceNumber,omitempty"`
	Attributes     map[string]attribute `json:"messageAttributes,omitempty"`
}

type attribute struct {
	DataType    string  `json:"dataType"`
	StringValue *string `json:"stringValue,omitempty"`
	BinaryValue *[]byte `json:"binaryValue,omitempty"`
}

// parseEnvelope returns nil unless body is a notification as SNS writes them. A
// member that SNS does not write may be a producer's, which unwrapping would lose.
func parseEnvelope(body []byte) (_ *notification, message []byte) {
	var (
		s             = scanner{body}
		n             notification
		kind, ignored string
	)
	wellFormed := s.object(func(name string) bool {
		switch name {
		case "Type":
			return s.string(&kind)
		case "Message":
			return s.bytes(&message)
		case "MessageId":
			return s.string(&n.MessageID)
		case "TopicArn":
			return s.string(&n.TopicARN)
		case "Timestamp":
			return s.string(&n.Timestamp)
		case "Subject":
			return s.take("null") || s.string(&n.Subject)
		case "SequenceNumber":
			return s.string(&n.SequenceNumber)
		case "MessageAttributes":
			n.Attributes = map[string]attribute{}
			return s.object(func(name string) (ok bool) {
				n.Attributes[name], ok = parseAttribute(&s)
				return ok
			})
		case "SignatureVersion", "Signature", "SigningCertURL", "UnsubscribeURL":
			return s.string(&ignored)
		}
		return false
	})
	if !wellFormed || !s.atEnd() || kind != "Notification" || message == nil || n.MessageID == "" || !topicARN.MatchString(n.TopicARN) {
		return nil, nil
	}
	// The schema promises a date-time, and Go reads more spellings than Flow does.
	published, err := time.Parse(time.RFC3339, n.Timestamp)
	if err != nil || !strings.HasSuffix(n.Timestamp, "Z") {
		return nil, nil
	}
	n.Timestamp = published.Format(time.RFC3339Nano)
	return &n, message
}

func parseAttribute(s *scanner) (attribute, bool) {
	dataType, value, ok := s.pair("Type", "Value")
	if !(document.Attribute{DataType: dataType}).Binary() {
		return attribute{DataType: dataType, StringValue: &value}, ok
	}
	decoded, err := base64.StdEncoding.DecodeString(value)
	return attribute{DataType: dataType, BinaryValue: &decoded}, ok && err == nil
}
