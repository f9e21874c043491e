package stage

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
)

// maxExtraDepth is Flow's limit of 127 levels, less the document, _meta and sns.
const maxExtraDepth = 127 - 3

var topicARN = regexp.MustCompile(`^arn:aws[a-z-]*:sns:[a-z0-9-]+:[0-9]{12}:[A-Za-z0-9_-]+(\.fifo)?$`)

// A notification is an envelope's metadata, in the form of _meta.sns.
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

// parseEnvelope returns nil unless body is a valid SNS notification. It is strict,
// because unwrapping a producer's own data by mistake would drop some of its fields.
func parseEnvelope(body []byte) (_ *notification, message []byte) {
	var n notification
	valid, seen := true, map[string]bool{}
	e, isObject := sqsmodel.ParseSNS(body, func(key, value []byte) {
		name, ok := jsonwalk.String(key)
		valid = valid && ok && !seen[string(name)] && n.addExtra(string(name), value)
		seen[string(name)] = true
	})
	if !isObject || !valid || e.Repeated || !e.IsNotification() {
		return nil, nil
	}
	message, valid = jsonwalk.String(e.Message)
	valid = valid && readString(&n.MessageID, e.MessageID) && readString(&n.TopicARN, e.TopicARN) &&
		readString(&n.Timestamp, e.Timestamp) && readString(&n.Subject, e.Subject) &&
		readString(&n.SequenceNumber, e.SequenceNumber) && n.readAttributes(e.Attributes)
	if !valid || n.MessageID == "" || !topicARN.MatchString(n.TopicARN) {
		return nil, nil
	}
	// The schema requires a date-time, and Go accepts more formats than Flow does.
	published, err := time.Parse(time.RFC3339, n.Timestamp)
	if err != nil || !strings.HasSuffix(n.Timestamp, "Z") {
		return nil, nil
	}
	n.Timestamp = published.Format(time.RFC3339Nano)
	return &n, bytes.Clone(message) // the caller may reuse the memory of body
}

func absent(value []byte) bool { return value == nil || string(value) == "null" }

// readString reports whether value is a string or is absent.
func readString(into *string, value []byte) bool {
	text, ok := jsonwalk.String(value)
	*into = string(text)
	return ok || absent(value)
}

// addExtra keeps a member that is not a standard one, unless it only serves to verify or unsubscribe.
func (n *notification) addExtra(name string, value []byte) (ok bool) {
	switch strings.ToLower(name) {
	case "signatureversion", "signature", "signingcerturl", "unsubscribeurl":
		_, ok = jsonwalk.String(value)
		return ok || absent(value)
	}
	n.extra = append(json.AppendEscape(append(n.extra, ','), name, 0), ':')
	n.extra, ok = jsonwalk.AppendCompact(n.extra, value, maxExtraDepth)
	return ok
}

func (n *notification) readAttributes(object []byte) bool {
	n.Attributes = map[string]attribute{}
	valid := true
	isObject := jsonwalk.Members(object, func(key, value []byte) {
		name, ok := jsonwalk.String(key)
		_, repeated := n.Attributes[string(name)]
		parsed, exact := sqsmodel.ParseSNSAttribute(value)
		valid = valid && ok && exact && !repeated
		if parsed.Binary() {
			n.Attributes[string(name)] = attribute{DataType: parsed.DataType, BinaryValue: &parsed.Value}
		} else {
			n.Attributes[string(name)] = attribute{DataType: parsed.DataType, StringValue: new(string(parsed.Value))}
		}
	})
	return isObject && valid || absent(object)
}
