// Package document turns SQS messages into JSON documents that Estuary Flow
// accepts, whatever their bodies hold.
package document

import (
	"unsafe"

	"github.com/segmentio/encoding/json"
)

// An Encoder writes documents, reusing its scratch space from one to the next.
// The zero value is ready for use. It is not safe for concurrent use.
type Encoder struct {
	// QueueName, unless it is empty, is written as _meta.queueName. It may change between documents.
	QueueName string

	compactor compactor
	meta      metaWriter
}

// Append appends the document for m to dst, as one line of JSON without a line
// ending, and returns the extended buffer. It takes time linear in the size of m,
// and keeps no reference to dst or m.
//
// A body that is one JSON object gives the document its fields. Any other body,
// or an object that Flow would refuse, is a string under "body". The message's
// own details are under "_meta", which is always the last member.
func (e *Encoder) Append(dst []byte, queueURL string, m *Message) []byte {
	dst, bodyMeta := e.appendBody(dst, m.Body)
	return closeDocument(e.meta.appendOpen(dst, queueURL, e.QueueName, m), bodyMeta)
}

// AppendMeta appends the object that m's document has under "_meta".
func (e *Encoder) AppendMeta(dst []byte, queueURL string, m *Message) []byte {
	return append(e.meta.appendOpen(dst, queueURL, e.QueueName, m), '}')
}

// AppendWithMeta is like Append, for one of many bodies that share a message. meta is
// a compact JSON object with at least one member, such as the result of AppendMeta.
func (e *Encoder) AppendWithMeta(dst, body, meta []byte) []byte {
	dst, bodyMeta := e.appendBody(dst, body)
	return closeDocument(append(dst, meta[:len(meta)-1]...), bodyMeta)
}

// AppendObjectWithMeta is like AppendWithMeta, but reports false for a body that would become a string under "body".
func (e *Encoder) AppendObjectWithMeta(dst, body, meta []byte) (_ []byte, ok bool) {
	dst, bodyMeta, ok := e.compactor.appendFields(dst, body)
	if !ok {
		return dst, false
	}
	return closeDocument(append(append(dst, `"`+metaKey+`":`...), meta[:len(meta)-1]...), bodyMeta), true
}

// AppendBuiltWithMeta is like AppendWithMeta, but does not parse the object. The caller has written it, in the form
// that AppendWithMeta would give it, with at least one member and no "_meta".
func AppendBuiltWithMeta(dst, object, meta []byte) []byte {
	dst = append(append(dst, object[:len(object)-1]...), `,"`+metaKey+`":`...)
	return append(append(dst, meta...), '}')
}

// appendBody appends a document up to the value of its "_meta". It returns the value of the body's own "_meta", if it has one.
func (e *Encoder) appendBody(dst, body []byte) (_, bodyMeta []byte) {
	dst, bodyMeta, ok := e.compactor.appendFields(dst, body)
	if !ok {
		dst = append(appendText(append(dst, `{"body":`...), body), ',')
	}
	return append(dst, `"`+metaKey+`":`...), bodyMeta
}

func closeDocument(dst, bodyMeta []byte) []byte {
	if len(bodyMeta) > 0 {
		dst = append(append(dst, `,"bodyMeta":`...), bodyMeta...)
	}
	return append(dst, "}}"...)
}

// appendString appends s as a JSON string, with U+FFFD for each byte that is not UTF-8.
func appendString(dst []byte, s string) []byte {
	return json.AppendEscape(dst, s, 0)
}

// appendText is appendString for bytes, which it only reads and need not copy.
func appendText(dst, text []byte) []byte {
	return appendString(dst, unsafe.String(unsafe.SliceData(text), len(text)))
}
