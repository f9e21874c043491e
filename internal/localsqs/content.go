package localsqs

import (
	"crypto/md5"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxMessageBytes = 1 << 20
	maxAttributes   = 10
	maxDelaySeconds = 900
)

// A Message is what a sender gives a queue.
type Message struct {
	Body            string
	Attributes      map[string]Attribute
	GroupID         string // required on a FIFO queue; the tenant on a standard one
	DeduplicationID string
	Delay           time.Duration // standard queues only; the queue's own delay if zero
}

// An Attribute is a message attribute, with one of its two values.
type Attribute struct {
	DataType    string // String, Number or Binary, perhaps with a ".label"
	StringValue string `json:",omitempty"`
	BinaryValue []byte `json:",omitempty"`
}

// content is the unchanging part of a message, with all that can be worked out once. Copies share it.
type content struct {
	Message
	noDelay     bool   // the sender asked for a delay of zero
	traceHeader string // the system attribute AWSTraceHeader
	senderID    string

	size           int   // as counted against the queue's limit
	invalid        error // why no queue would take it
	bodyMD5        string
	bodyJSON       []byte
	attributesJSON []byte // as appendAttributes gives them
}

func newContent(m Message) *content {
	m.Attributes = maps.Clone(m.Attributes)
	c := &content{
		Message: m, senderID: account, size: len(m.Body), invalid: m.check(),
		bodyMD5:        md5Hex([]byte(m.Body)),
		bodyJSON:       appendJSON(make([]byte, 0, len(m.Body)+2), m.Body),
		attributesJSON: appendAttributes(nil, m.Attributes),
	}
	for name, a := range m.Attributes {
		c.size += len(name) + len(a.DataType) + len(a.StringValue) + len(a.BinaryValue)
	}
	return c
}

func (m Message) check() error {
	switch {
	case m.Body == "":
		return missingParameter("MessageBody")
	case !isLegalText(m.Body):
		return refuse("InvalidMessageContents", "The message body has characters outside #x9 | #xA | #xD | #x20 to #xD7FF | #xE000 to #xFFFD | #x10000 to #x10FFFF.")
	case len(m.Attributes) > maxAttributes:
		return invalidParameter("Number of message attributes [%d] exceeds the allowed maximum [%d].", len(m.Attributes), maxAttributes)
	case m.Delay < 0 || m.Delay > seconds(maxDelaySeconds):
		return invalidParameter("The value of parameter DelaySeconds is invalid. Reason: Must be between 0 and %d.", maxDelaySeconds)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Attributes)) {
		if reason := m.Attributes[name].validate(name); reason != "" {
			return invalidParameter("Message attribute %.256q is invalid. Reason: %s.", name, reason)
		}
	}
	if err := checkToken("MessageGroupId", m.GroupID); err != nil {
		return err
	}
	return checkToken("MessageDeduplicationId", m.DeduplicationID)
}

func isLegalText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(c rune) bool {
		return c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xFFFE || c == 0xFFFF
	})
}

var (
	reservedAttributeName = regexp.MustCompile(`(?i)^(aws|amazon)\.|^\.|\.\.|\.$`)
	number                = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
)

// validate says why SQS would reject the attribute, if it would.
func (a Attribute) validate(name string) string {
	kind, _, _ := strings.Cut(a.DataType, ".")
	switch {
	case !isWord(name, 256, "_-.") || reservedAttributeName.MatchString(name):
		return "A name is up to 256 letters, digits, hyphens, underscores and single inner periods, and does not start with AWS. or Amazon"
	case kind != "String" && kind != "Number" && kind != "Binary" || len(a.DataType) > 256 || !isLegalText(a.DataType):
		return "The type must be String, Number or Binary, perhaps with a label after a period"
	case (kind == "Binary") != (len(a.BinaryValue) > 0) || (kind == "Binary") != (a.StringValue == ""):
		return "It must have one non-empty value, of its own type"
	case !isLegalText(a.StringValue):
		return "The value has characters that a message may not"
	case kind == "Number" && !isNumber(a.StringValue):
		return "The value must be a number of up to 38 digits"
	}
	return ""
}

func isNumber(s string) bool {
	match := number.FindStringSubmatch(s)
	return match != nil && len(strings.Trim(strings.Replace(match[1], ".", "", 1), "0")) <= 38
}

// appendAttributes adds the attributes and their MD5, if there are any, to a message's JSON.
func appendAttributes(out []byte, attributes map[string]Attribute) []byte {
	if len(attributes) == 0 {
		return out
	}
	out = append(out, `,"MD5OfMessageAttributes":"`+attributesMD5(attributes)+`","MessageAttributes":`...)
	return appendJSON(out, attributes)
}

func attributesMD5(attributes map[string]Attribute) string {
	if len(attributes) == 0 {
		return ""
	}
	const textValue, binaryValue = 1, 2
	appendSized := func(out []byte, s string) []byte {
		return append(binary.BigEndian.AppendUint32(out, uint32(len(s))), s...)
	}
	var encoded []byte
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		a := attributes[name]
		encoded = appendSized(appendSized(encoded, name), a.DataType)
		if len(a.BinaryValue) > 0 {
			encoded = appendSized(append(encoded, binaryValue), string(a.BinaryValue))
		} else {
			encoded = appendSized(append(encoded, textValue), a.StringValue)
		}
	}
	return md5Hex(encoded)
}

func md5Hex(data []byte) string {
	sum := md5.Sum(data)
	return hex.EncodeToString(sum[:])
}
