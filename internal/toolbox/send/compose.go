package send

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"source-sqs/document"
	"source-sqs/dsm"
	"source-sqs/internal/format/recording"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	jsonType = "application/json"
	textType = "text/plain"
)

var (
	errMixed     = formatError{errors.New("is a JSON object, though the first line is not: remove any heading, or pass --content-type text/plain")}
	errRecording = formatError{errors.New("is the header of a recording: serve it with local --load, or pass --content-type to send its lines as they are")}
)

// A message is a line on its way to the queue.
type message struct {
	sqsapi.SendEntry
	lines            span
	key, previousKey string // of the objects that it and the message before it announce, if they do
	composedSize     int    // its size as composed, which a Data Streams header does not change
	unlabelled       bool   // it had no room for the default content type

	checkpoint dsm.Checkpoint
	unsure     bool // an attempt may have stored it
	id         string
}

// A composer makes the messages of one pass over the input.
type composer struct {
	*Template
	run         string // sets this pass's deduplication IDs apart from any other's
	contentType string
	previous    int // the line of the last message
	previousKey string
}

func (t *Template) composer() *composer {
	return &composer{Template: t, run: rand.Text(), contentType: *cmp.Or(t.flags.ContentType, new(""))}
}

// compose builds a line's message, unless SQS would reject it or it looks misread. The caller prefixes its errors with a subject.
func (c *composer) compose(l line) (*message, error) {
	m := &message{lines: span{after: c.previous, first: l.number, last: l.number}}
	m.Body, m.Attributes, m.Delay = l.text, c.attributes, c.flags.Delay
	m.key, m.previousKey = l.key, c.previousKey
	c.previous, c.previousKey = l.number, l.key
	if c.flags.ContentType == nil && c.contentType == "" {
		if recording.IsHeader(l.text) {
			return nil, errRecording
		}
		c.contentType = guessType(l.text)
	}

	if c.flags.ContentType == nil {
		if problem := storedForm(l.text); problem != "" {
			return nil, formatError{errors.New(problem + ", or pass --content-type to send the line as it is")}
		}
	}
	if err := cmp.Or(checkSize(m), checkText(m.Body), c.checkFormat(m.Body)); err != nil {
		return nil, err
	}
	if err := c.identify(m); err != nil {
		return nil, err
	}
	if c.flags.ContentType == nil {
		c.label(m)
	}
	m.composedSize = m.Size()
	return m, nil
}

func guessType(text []byte) string {
	if first := firstNonSpace(text); first == '{' || first == '[' {
		return jsonType
	}
	return textType
}

func firstNonSpace(text []byte) byte {
	if text = bytes.TrimLeft(text, " \t\r\n"); len(text) > 0 {
		return text[0]
	}
	return 0
}

func checkSize(m *message) error {
	switch size := m.Size(); {
	case len(m.Body) > sqsmodel.MaxBytes:
		if format, wrong := errors.AsType[formatError](checkText(m.Body)); wrong {
			return format
		}
		return fmt.Errorf("is longer than SQS's limit of %d bytes: split it, or shorten it", sqsmodel.MaxBytes)
	case size > sqsmodel.MaxBytes:
		return fmt.Errorf("is %d bytes with its attributes, over SQS's limit of %d: shorten it or them", size, sqsmodel.MaxBytes)
	}
	return nil
}

func (c *composer) checkFormat(body []byte) error {
	mediaType, _, _ := strings.Cut(strings.ToLower(c.contentType), ";")
	switch mediaType = strings.TrimSpace(mediaType); {
	case mediaType == jsonType, strings.HasSuffix(mediaType, "+json"):
		return checkJSON(body)
	case bytes.Contains(body, []byte(byteOrderMark)) && !json.Valid(body):
		return errJoined
	case c.flags.ContentType == nil && firstNonSpace(body) == '{' && json.Valid(body):
		return errMixed
	}
	return nil
}

// identify gives a message its group and deduplication ID.
func (c *composer) identify(m *message) (err error) {
	m.GroupID = c.flags.Group
	if c.fifo && c.flags.Objects && m.GroupID == "" {
		m.GroupID = fmt.Sprintf("%x", sha256.Sum256([]byte(m.key))) // a key itself may be too long, or have spaces
	}
	if c.groupFrom != nil {
		if m.GroupID, err = c.groupFrom.pick(m.Body); err != nil {
			return err
		}
	}
	switch {
	case c.dedupFrom != nil:
		m.DeduplicationID, err = c.dedupFrom.pick(m.Body)
	case c.flags.DedupContent:
		m.DeduplicationID = fmt.Sprintf("%x", sha256.Sum256(m.Body)) // as SQS makes it
	case c.fifo:
		m.DeduplicationID = cmp.Or(c.flags.DedupID, fmt.Sprint(c.run, "-", m.lines.first))
	}
	return err
}

// label adds the default content type, unless SQS would then refuse the message.
func (c *composer) label(m *message) {
	label := document.Attribute{Name: sqsmodel.ContentTypeAttribute, DataType: "String", Value: []byte(c.contentType)}
	m.Attributes = append(slices.Clip(c.attributes), label)
	if len(m.Attributes) > sqsmodel.MaxAttributes || m.Size() > sqsmodel.MaxBytes {
		m.Attributes, m.unlabelled = c.attributes, true
	}
}
