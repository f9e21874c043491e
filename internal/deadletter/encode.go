package deadletter

import (
	"bytes"
	"encoding/json"
	"time"
	"unicode/utf8"

	"source-sqs/document"
	"source-sqs/internal/sink"
)

// wrapperKey is the only key of the object that Data Prepper writes. It is also the name of that format.
const wrapperKey = "dlqObjects"

// An envelope is an entry of a file, with the failedData of some kind of destination.
type envelope[Data any] struct {
	PluginID     string `json:"pluginId"`
	PluginName   string `json:"pluginName"`
	PipelineName string `json:"pipelineName"`
	FailedData   Data   `json:"failedData"`
	Timestamp    string `json:"timestamp"`

	AlreadyStored []byte `json:"alreadyStored,omitempty"`
}

// failedData has Index and IndexID for OpenSearch, which gives it Data Prepper's
// shape, and Target and ID for the rest.
type failedData struct {
	Sink     string          `json:"sink,omitempty"`
	Index    *string         `json:"index,omitempty"`
	IndexID  *string         `json:"indexId,omitempty"`
	Target   string          `json:"target,omitempty"`
	ID       string          `json:"id,omitempty"`
	Status   int             `json:"status"`
	Message  string          `json:"message"`
	Stage    string          `json:"stage,omitempty"`
	Detail   string          `json:"detail,omitempty"`
	Masked   []string        `json:"masked,omitempty"`
	RawSinks []string        `json:"rawSinks,omitempty"`
	Document json.RawMessage `json:"document"`
	Original *original       `json:"original,omitempty"`
}

// An original is the SQS message that a replay forwards, or runs through the stages.
type original struct {
	Body        value       `json:"body"`
	Attributes  []attribute `json:"attributes,omitempty"`
	GroupID     string      `json:"messageGroupId,omitempty"`
	TraceHeader string      `json:"traceHeader,omitempty"`

	// Only a stage's letter has these. With them a replay builds the same _meta and the same IDs.
	ID              string    `json:"messageId,omitempty"`
	SentAt          time.Time `json:"sentTimestamp,omitzero"`
	ReceiveCount    int       `json:"approximateReceiveCount,omitempty"`
	SequenceNumber  string    `json:"sequenceNumber,omitempty"`
	DeduplicationID string    `json:"deduplicationId,omitempty"`
}

type attribute struct {
	Name     string `json:"name"`
	DataType string `json:"dataType"`
	value
}

// A value holds text as a string, and binary data or invalid UTF-8 as base64.
type value struct {
	Text  string `json:"stringValue,omitempty"`
	Bytes []byte `json:"binaryValue,omitempty"`
}

func valueOf(content []byte, binary bool) value {
	if binary || !utf8.Valid(content) {
		return value{Bytes: content}
	}
	return value{Text: string(content)}
}

func (v value) content() []byte { return append(v.Bytes, v.Text...) }

func originalOf(l sink.Letter) *original {
	m := l.Original
	if m == nil {
		return nil
	}
	o := &original{Body: valueOf(m.Body, false), GroupID: m.GroupID, TraceHeader: m.TraceHeader}
	if l.Stage != "" {
		o.ID, o.SentAt, o.ReceiveCount = m.ID, m.SentAt.UTC(), m.ReceiveCount
		o.SequenceNumber, o.DeduplicationID = m.SequenceNumber, m.DeduplicationID
	}
	for _, a := range m.Attributes {
		o.Attributes = append(o.Attributes, attribute{a.Name, a.DataType, valueOf(a.Value, a.Binary())})
	}
	return o
}

func (o *original) message() *document.Message {
	if o == nil {
		return nil
	}
	m := &document.Message{
		ID: o.ID, Body: o.Body.content(), SentAt: o.SentAt, ReceiveCount: o.ReceiveCount,
		GroupID: o.GroupID, SequenceNumber: o.SequenceNumber, DeduplicationID: o.DeduplicationID, TraceHeader: o.TraceHeader,
	}
	for _, a := range o.Attributes {
		m.Attributes = append(m.Attributes, document.Attribute{Name: a.Name, DataType: a.DataType, Value: a.content()})
	}
	return m
}

func failedDataOf(l sink.Letter) failedData {
	data := failedData{
		Sink: l.Sink, Status: l.Status, Message: l.Reason, Stage: l.Stage, Detail: l.Detail,
		Masked: l.Masked, RawSinks: l.RawSinks, Document: l.Document,
	}
	if l.Plugin == "opensearch" {
		data.Index, data.IndexID = &l.Target, &l.ID
	} else {
		data.Target, data.ID, data.Original = l.Target, l.ID, originalOf(l)
	}
	return data
}

func encode(letters []sink.Letter, pipeline string, now time.Time, wrapped bool) ([]byte, error) {
	timestamp := now.UTC().Format("2006-01-02T15:04:05.000Z")
	entries := make([]envelope[failedData], len(letters))
	for i, l := range letters {
		entries[i] = envelope[failedData]{l.Plugin, l.Plugin, pipeline, failedDataOf(l), timestamp, nil}
	}
	if wrapped {
		return marshal(map[string][]envelope[failedData]{wrapperKey: entries})
	}
	return marshal(entries)
}

// marshal is json.Marshal without the escapes for HTML, which would change documents.
func marshal[T any](v T) ([]byte, error) {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(content.Bytes()), err
}
