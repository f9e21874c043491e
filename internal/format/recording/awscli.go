package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	// maxCLIBytes bounds a file of the AWS CLI's output, which is read whole.
	maxCLIBytes = 256 << 20
	// cliOpeningBytes is how much of a file is searched for cliOpening.
	cliOpeningBytes = 4096

	maxQueueName     = 80
	defaultQueueName = "messages"
)

var (
	// cliOpening matches the start of what aws sqs receive-message prints, also with --query Messages.
	cliOpening = regexp.MustCompile(`^(\s|\x{FEFF}|null|\{\s*\}|\[\s*\])*` +
		`(\{\s*"(?i:Messages|ResponseMetadata)"|\[\s*\{\s*"(MessageId|ReceiptHandle|MD5OfBody|Body|Attributes)")`)
	notInQueueName = regexp.MustCompile(`[^\w-]+`)
)

// A cliOutput is the result of one ReceiveMessage call.
type cliOutput struct {
	Messages         []cliMessage
	ResponseMetadata json.RawMessage // which boto3 adds
}

type cliMessage struct {
	messageLine
	ReceiptHandle     string
	MessageAttributes map[string]cliAttribute

	line int // on which its output begins
}

// A cliAttribute has two lists that SQS reserves, and leaves empty.
type cliAttribute struct {
	attribute
	StringListValues, BinaryListValues []string
}

// readCLIOutputs returns the messages of one or more outputs, each once: a message
// that is not deleted is received again.
func readCLIOutputs(from io.Reader) ([]cliMessage, error) {
	text, err := io.ReadAll(io.LimitReader(from, maxCLIBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxCLIBytes:
		return nil, fmt.Errorf("the AWS CLI's output is larger than %d MiB; split it, or use source-sqs record", maxCLIBytes>>20)
	}
	if err := checkEncoding(text); err != nil {
		return nil, err
	}

	var messages []cliMessage
	bodyOf, now := map[string]string{}, time.Now()
	for line := 1; ; {
		// Each of the files that were joined may begin with a byte order mark.
		rest := bytes.TrimLeft(text, " \t\r\n\uFEFF")
		if line += bytes.Count(text[:len(text)-len(rest)], []byte("\n")); len(rest) == 0 {
			return messages, nil
		}
		received, size, err := decodeCLIOutput(rest, line)
		if err != nil {
			return nil, err
		}
		for i, m := range received {
			err := m.check()
			body, repeated := bodyOf[m.ID]
			switch {
			case errors.Is(err, ErrChecksum):
				err = fmt.Errorf("%w; save the output as UTF-8 or, if the body was changed on purpose, remove that field", err)
			case err == nil && repeated && body != m.Body:
				err = errors.New("an earlier message has the same MessageId and another body; give each its own")
			}
			if err != nil {
				return nil, fmt.Errorf("message %d of the output at line %d: %w", i+1, line, err)
			}
			if !repeated {
				m.complete(line, now)
				messages, bodyOf[m.ID] = append(messages, m), m.Body
			}
		}
		line, text = line+bytes.Count(rest[:size], []byte("\n")), rest[size:]
	}
}

func checkEncoding(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return fmt.Errorf("line %d: %w", number, errNotUTF8)
		}
	}
	return nil
}

// decodeCLIOutput decodes the output with which text begins, at the given line, and returns its size.
func decodeCLIOutput(text []byte, line int) (_ []cliMessage, size int64, err error) {
	var output cliOutput
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if text[0] == '[' {
		err = decoder.Decode(&output.Messages)
	} else {
		err = decoder.Decode(&output)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line += jsonwalk.ErrorLine(text, max(0, syntax.Offset-1)) - 1
	}
	if err != nil {
		return nil, 0, fmt.Errorf("line %d: not valid output of aws sqs receive-message: %w", line, jsonwalk.ExplainError(text, err))
	}
	return output.Messages, decoder.InputOffset(), nil
}

// complete fills in what a recording's line has. SQS gives the sent time only to a caller that asks for it.
func (m *cliMessage) complete(line int, now time.Time) {
	m.line = line
	if m.Attributes == nil {
		m.Attributes = map[string]string{}
	}
	m.Attributes["SentTimestamp"] = cmp.Or(m.Attributes["SentTimestamp"], strconv.FormatInt(now.UnixMilli(), 10))
	if len(m.MessageAttributes) == 0 {
		m.MD5OfMessageAttributes = "" // some servers give it for attributes that were not asked for
	}
	m.messageLine.MessageAttributes = map[string]attribute{}
	for name, a := range m.MessageAttributes {
		m.messageLine.MessageAttributes[name] = a.attribute
	}
}

// cliQueueName names the queue after the file, since the output does not name it.
func cliQueueName(path string, messages []cliMessage) (string, error) {
	name := filepath.Base(path)
	if filepath.Ext(name) != sqsmodel.FIFOSuffix {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	name, namedFIFO := strings.CutSuffix(name, sqsmodel.FIFOSuffix)
	name = cmp.Or(notInQueueName.ReplaceAllString(name, "-"), defaultQueueName)

	// A group alone proves nothing, since a standard queue's messages may have one.
	fromFIFO := slices.ContainsFunc(messages, func(m cliMessage) bool {
		return m.Attributes["SequenceNumber"] != "" || m.Attributes["MessageDeduplicationId"] != ""
	})
	if !namedFIFO && !fromFIFO {
		return name[:min(len(name), maxQueueName)], nil
	}
	for _, m := range messages {
		if m.Attributes["MessageGroupId"] == "" {
			return "", fmt.Errorf("line %d: a message has no MessageGroupId, which a FIFO queue needs; receive with --attribute-names All", m.line)
		}
	}
	return name[:min(len(name), maxQueueName-len(sqsmodel.FIFOSuffix))] + sqsmodel.FIFOSuffix, nil
}
