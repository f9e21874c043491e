package dlq

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"source-sqs/document"
	"source-sqs/internal/logging/jsonerr"
	"source-sqs/internal/sink"
)

// maxFileBytes bounds a file, which is read whole. Nesting is bounded by encoding/json, at 10,000 levels.
const maxFileBytes = 256 << 20

const gzipMagic = "\x1f\x8b"

var (
	errTooLarge = fmt.Errorf("it is larger than %d MiB: split its entries over several files", maxFileBytes>>20)
	errArchive  = errors.New("it holds captured documents, as a sink's archive does, and not dead letters: name the place that was given as --dlq")
	errShape    = errors.New(`it must be an array of entries, or {"dlqObjects":[…]} with nothing else`)
)

// An Entry is a letter as a file holds it. Its Document is nil if it has none.
type Entry struct {
	sink.Letter
	Pipeline  string
	Timestamp string
	JSON      json.RawMessage // all of it, on one line
}

// anyFailedData adds the field in which Data Prepper's other sinks keep what they sent.
type anyFailedData struct {
	failedData
	Data json.RawMessage `json:"data"`
}

// decode reads a file in either form. A file with nothing in it has no entries.
func decode(file io.Reader) ([]Entry, error) {
	limited := &io.LimitedReader{R: file, N: maxFileBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	switch {
	case err != nil:
		return nil, err
	case limited.N == 0:
		return nil, errTooLarge
	case bytes.HasPrefix(text, []byte(gzipMagic)):
		return nil, errors.New("it is gzip data, as a sink's archive may be, and dead letters are not: name the place that was given as --dlq, or unpack it")
	case !utf8.Valid(text):
		return nil, errors.New("it is not UTF-8: save it as that")
	case len(bytes.TrimSpace(text)) == 0:
		return nil, nil
	}
	var entries []Entry
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(ignored))); ok {
		err = explainSyntax(text, syntax)
	} else {
		entries, err = decodeEntries(json.NewDecoder(bytes.NewReader(text)))
	}
	if errors.Is(err, errShape) && startsWithDocument(text) {
		return nil, errArchive
	}
	return entries, err
}

// startsWithDocument reports whether the first value in text is an object with a _meta.
func startsWithDocument(text []byte) bool {
	var first struct {
		Meta *ignored `json:"_meta"`
	}
	return json.NewDecoder(bytes.NewReader(text)).Decode(&first) == nil && first.Meta != nil
}

func explainSyntax(text []byte, syntax *json.SyntaxError) error {
	offset := max(0, syntax.Offset-1)
	line, cause := jsonerr.Line(text, offset), jsonerr.Explain(text, syntax)
	switch {
	case errors.Is(cause, jsonerr.ErrTooDeep):
		return fmt.Errorf("line %d: %w: flatten or remove that entry", line, cause)
	case syntax.Offset < int64(len(text)) && json.Valid(text[:offset]): // as in what dlq show --json prints
		return fmt.Errorf("line %d follows the end of its JSON: %w", line, errShape)
	}
	return fmt.Errorf("it is not JSON: line %d: %w", line, cause)
}

// ignored makes Unmarshal check the syntax without storing the value.
type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

// decodeEntries expects input that is already known to be valid JSON.
func decodeEntries(decoder *json.Decoder) ([]Entry, error) {
	next := func() json.Token {
		token, _ := decoder.Token()
		return token
	}
	opening := next()
	if opening == json.Delim('{') && next() == wrapperKey {
		opening = next()
	}
	if opening != json.Delim('[') {
		return nil, errShape
	}

	var entries []Entry
	for decoder.More() {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return nil, err
		}
		entry, err := decodeEntry(raw)
		if err != nil {
			return nil, fmt.Errorf("entry %d %w", len(entries)+1, err)
		}
		entries = append(entries, entry)
	}
	if next(); decoder.More() {
		return nil, errShape // removing the file would lose what follows
	}
	return entries, nil
}

func decodeEntry(raw []byte) (Entry, error) {
	raw = compactObject(raw)
	if raw == nil {
		return Entry{}, errors.New("is not an object")
	}
	var e envelope[*anyFailedData]
	switch err := json.Unmarshal(raw, &e); {
	case err != nil:
		return Entry{}, fmt.Errorf("is not valid: %w", jsonerr.Explain(raw, err))
	case e.FailedData == nil:
		return Entry{}, errors.New("has no failedData")
	}
	return Entry{e.FailedData.letter(cmp.Or(e.PluginID, e.PluginName)), e.PipelineName, e.Timestamp, raw}, nil
}

func (d *anyFailedData) letter(plugin string) sink.Letter {
	l := sink.Letter{
		Sink:     d.Sink,
		Plugin:   plugin,
		Target:   *cmp.Or(d.Index, &d.Target),
		ID:       *cmp.Or(d.IndexID, &d.ID),
		Status:   d.Status,
		Reason:   d.Message,
		Stage:    d.Stage,
		Detail:   d.Detail,
		Original: d.Original.message(),
	}
	if d.Document != nil {
		l.Document = documentIn(d.Document)
	} else {
		l.Document = documentIn(d.Data)
		if body := ""; json.Unmarshal(d.Data, &body) == nil && body != "" {
			l.Original = &document.Message{Body: []byte(body)}
		}
	}
	// Data Prepper writes {} where it had no document. Replayed, that would blank a stored one.
	if string(l.Document) == "{}" {
		l.Document = nil
	}
	return l
}

// documentIn returns value if it is a JSON object, or the object inside it if it is a string of JSON. Any other
// value is wrapped as {"body":value}.
func documentIn(value json.RawMessage) []byte {
	var text string
	switch {
	case len(value) == 0, string(value) == "null", string(value) == `""`:
		return nil
	case value[0] == '{':
		return value
	case json.Unmarshal(value, &text) == nil:
		if object := compactObject([]byte(text)); object != nil {
			return object
		}
	}
	return fmt.Appendf(nil, `{"body":%s}`, value)
}

// compactObject returns text without its white space, or nil if it is not one JSON object.
func compactObject(text []byte) []byte {
	var line bytes.Buffer
	if json.Compact(&line, text) != nil || line.Bytes()[0] != '{' {
		return nil
	}
	return line.Bytes()
}
