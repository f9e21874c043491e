package localsqs

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

// maxRequestBytes leaves room for a 1 MiB message with every character escaped.
const maxRequestBytes = 8 << 20

// A request has the parameters of every action: their names never clash, and a Call is drawn from any of them.
type request struct {
	action        string
	authorization string
	endpoint      string // as the caller knows it
	fault         Fault

	QueueURL  string `json:"QueueUrl"`
	QueueName string
	entry             // of a call on one message
	Entries   []entry // of a batch

	MaxNumberOfMessages         *int
	WaitTimeSeconds             *int
	ReceiveRequestAttemptID     string `json:"ReceiveRequestAttemptId"`
	AttributeNames              []string
	MessageSystemAttributeNames []string
	MessageAttributeNames       []string

	Attributes      map[string]string
	Tags            map[string]string
	TagKeys         []string
	QueueNamePrefix string
	MaxResults      *int
	NextToken       string

	Label         string
	Actions       []string
	AWSAccountIDs []string `json:"AWSAccountIds"`

	SourceARN                    string `json:"SourceArn"`
	DestinationARN               string `json:"DestinationArn"`
	MaxNumberOfMessagesPerSecond *int
	TaskHandle                   string
}

// An entry has the parameters that concern one message.
type entry struct {
	ID                string `json:"Id"`
	ReceiptHandle     string
	VisibilityTimeout *int

	MessageBody             string
	DelaySeconds            *int
	MessageAttributes       map[string]Attribute
	MessageSystemAttributes map[string]Attribute
	MessageGroupID          string `json:"MessageGroupId"`
	MessageDeduplicationID  string `json:"MessageDeduplicationId"`
}

// readRequest reads the body into scratch, and keeps no reference to it.
func readRequest(from *http.Request, scratch []byte) (*request, error) {
	action, ok := actionOf(from)
	if !ok || from.Method != http.MethodPost || from.Body == nil {
		return nil, refuse("InvalidAction", "This server speaks only SQS's JSON protocol: POST with an X-Amz-Target header. Use an SDK or AWS CLI from 2024 or later.")
	}
	if operationFor(action) == nil {
		return nil, refuse("UnsupportedOperation", "This server does not implement the action %.80q.", action)
	}
	body := bytes.NewBuffer(scratch)
	if _, err := body.ReadFrom(io.LimitReader(from.Body, maxRequestBytes+1)); err != nil {
		return nil, refuse("SerializationException", "The request could not be read: %v.", err)
	}
	if body.Len() > maxRequestBytes {
		return nil, invalidParameter("The request must be shorter than %d bytes.", maxRequestBytes)
	}
	if !utf8.Valid(body.Bytes()) {
		return nil, refuse("InvalidMessageContents", "The request is not valid UTF-8.")
	}
	r := &request{action: action, authorization: from.Header.Get("Authorization")}
	if err := json.Unmarshal(body.Bytes(), r); err != nil {
		return nil, refuse("SerializationException", "The request is not the JSON that %s takes: %.200v.", action, err)
	}
	return r, nil
}

func actionOf(from *http.Request) (action string, ok bool) {
	return strings.CutPrefix(from.Header.Get("X-Amz-Target"), "AmazonSQS.")
}

// queueName is the name of the queue that the request acts on, or empty if there is none.
func (r *request) queueName() string {
	return cmp.Or(queueName(r.QueueURL), r.QueueName, nameInARN(r.SourceARN))
}

func (r *request) accessKeyID() string {
	_, credential, _ := strings.Cut(r.authorization, "Credential=")
	id, _, _ := strings.Cut(credential, "/")
	return id
}

func valueOr(parameter *int, fallback int) int {
	if parameter == nil {
		return fallback
	}
	return *parameter
}

// checkRange accepts a parameter that is absent or within bounds.
func checkRange(name string, parameter *int, least, most int) error {
	if value := valueOr(parameter, least); value < least || value > most {
		return invalidParameter("Value %d for parameter %s is invalid. Reason: Must be between %d and %d.", value, name, least, most)
	}
	return nil
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

// isWord reports whether s is 1 to most characters, each a letter, a digit or one of the extras.
func isWord(s string, most int, extras string) bool {
	return s != "" && len(s) <= most && !strings.ContainsFunc(s, func(c rune) bool {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		return !alphanumeric && !strings.ContainsRune(extras, c)
	})
}

// checkToken accepts a group, deduplication or attempt ID that is absent or well formed.
func checkToken(name, value string) error {
	if value != "" && !isWord(value, 128, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~") {
		return invalidParameter("The value of parameter %s is invalid. Reason: It can have up to 128 ASCII letters, digits and punctuation marks.", name)
	}
	return nil
}
