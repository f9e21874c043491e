package deadletter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sink"
)

// An Entry is a letter as a file holds it. Its Document is nil if it has none.
type Entry struct {
	sink.Letter
	Pipeline  string
	Timestamp string
	JSON      json.RawMessage // all of it, on one line
	Position  int             // in its file, from 1
	Span      Span

	AlreadyStored []byte // what an earlier replay noted, if it stored only part of the letter
}

// A Span is where an entry is in its file's text. See [Content.At].
type Span struct{ start, end int64 }

// anyFailedData adds the field in which Data Prepper's other sinks keep what they sent.
type anyFailedData struct {
	failedData
	Data json.RawMessage `json:"data"`
}

func decodeEntry(raw []byte) (Entry, error) {
	raw = compactObject(raw)
	if raw == nil {
		return Entry{}, errors.New("is not an object")
	}
	var e envelope[*anyFailedData]
	switch err := json.Unmarshal(raw, &e); {
	case err != nil:
		return Entry{}, fmt.Errorf("is not valid: %w", jsonwalk.ExplainError(raw, err))
	case e.FailedData == nil:
		return Entry{}, errors.New("has no failedData")
	}
	letter := e.FailedData.letter(cmp.Or(e.PluginID, e.PluginName))
	return Entry{Letter: letter, Pipeline: e.PipelineName, Timestamp: e.Timestamp, JSON: raw, AlreadyStored: e.AlreadyStored}, nil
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
		Masked:   d.Masked,
		RawSinks: d.RawSinks,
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
