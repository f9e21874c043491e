package message

import (
	"encoding/base64"
	"regexp"
	"strings"
	"time"

	"source-sqs/document"
)

// maxExtraDepth is what is left of Flow's 127 levels inside the document, its _meta and sns.
const maxExtraDepth = 127 - 3

var topicARN = regexp.MustCompile(`^arn:aws[a-z-]*:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+(\.fifo)?$`)

// A notification is what an envelope says of its message, in the form of _meta.sns.
type notification struct {
	TopicARN       string               `json:"topicArn"`
	MessageID      string               `json:"messageId"`
	Subject        string               `json:"subject,omitempty"`
	Timestamp      string               `json:"timestamp"`
	SequenceNumber string               `json:"sequenceNumber,omitempty"`
	Attributes     map[string]attribute `json:"messageAttributes,omitempty"`

	// extra holds the envelope's other members as JSON, each after a comma. None can have the
	// name of a field above, since such a name is read as that field in any letter case.
	extra []byte
}

type attribute struct {
	DataType    string  `json:"dataType"`
	StringValue *string `json:"stringValue,omitempty"`
	BinaryValue *[]byte `json:"binaryValue,omitempty"`
}

// parseEnvelope returns nil unless body is an SNS notification. Relays and servers
// that stand in for SNS change the letter case of its members, and add others.
func parseEnvelope(body []byte) (_ *notification, message []byte) {
	var (
		s             = scanner{body}
		n             notification
		kind, ignored string
		seen          = map[string]bool{}
	)
	wellFormed := s.object(func(name string) bool {
		lower := strings.ToLower(name)
		first := !seen[lower]
		seen[lower] = true
		switch lower {
		case "type":
			return first && s.string(&kind) && kind == "Notification"
		case "message":
			return first && s.bytes(&message)
		case "messageid":
			return first && s.string(&n.MessageID)
		case "topicarn":
			return first && s.string(&n.TopicARN)
		case "timestamp":
			return first && s.string(&n.Timestamp)
		case "subject":
			return first && (s.take("null") || s.string(&n.Subject))
		case "sequencenumber":
			return first && (s.take("null") || s.string(&n.SequenceNumber))
		case "messageattributes":
			return first && (s.take("null") || n.readAttributes(&s))
		case "signatureversion", "signature", "signingcerturl", "unsubscribeurl":
			return s.take("null") || s.string(&ignored)
		}
		n.extra = append(n.extra, ',')
		return s.copyMember(&n.extra, name, maxExtraDepth)
	})
	if !wellFormed || !s.atEnd() || kind == "" || message == nil || n.MessageID == "" || !topicARN.MatchString(n.TopicARN) {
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

func (n *notification) readAttributes(s *scanner) bool {
	n.Attributes = map[string]attribute{}
	return s.object(func(name string) (ok bool) {
		n.Attributes[name], ok = parseAttribute(s)
		return ok
	})
}

func parseAttribute(s *scanner) (attribute, bool) {
	dataType, value, ok := s.pair("Type", "Value")
	if !(document.Attribute{DataType: dataType}).Binary() {
		return attribute{DataType: dataType, StringValue: &value}, ok
	}
	decoded, err := base64.StdEncoding.DecodeString(value)
	return attribute{DataType: dataType, BinaryValue: &decoded}, ok && err == nil
}
