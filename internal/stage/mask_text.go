package stage

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"source-sqs/internal/jsonwalk"
)

// unicodeEscapes matches a run of \u escapes, at any level of escaping.
var unicodeEscapes = regexp.MustCompile(`(?:\\+u[[:xdigit:]]{4})+`)

// inspect looks for a masked name as a quoted key inside a JSON string.
func (w *maskWriter) inspect(quoted []byte) {
	if bytes.IndexByte(quoted, '\\') >= 0 || bytes.IndexByte(quoted, '\'') >= 0 { // most strings hold no quote
		w.inspectText(jsonwalk.Unquote(quoted))
	}
}

func (w *maskWriter) inspectText(text []byte) {
	if w.leaked == nil {
		w.leaked = w.findQuotedKey(text, func([]byte) bool { return true })
	}
}

// findQuotedKey finds "name": in text that holds JSON, however often that was escaped, and 'name': as Python prints it.
// It returns the rule of the first masked name for which accept, given the text after the colon, is true.
func (m *mask) findQuotedKey(text []byte, accept func(rest []byte) bool) *maskRule {
	if bytes.Contains(text, []byte(`\u`)) {
		text = unicodeEscapes.ReplaceAllFunc(text, decodeEscapes)
	}
	for _, quote := range []byte{'"', '\''} {
		_, rest, found := bytes.Cut(text, []byte{quote})
		for found {
			var name []byte
			name, rest, found = bytes.Cut(rest, []byte{quote})
			if value, isKey := cutColon(rest); isKey {
				if rule := m.find(bytes.TrimRight(name, `\`)); rule != nil && accept(value) {
					return rule
				}
			}
		}
	}
	return nil
}

// cutColon skips white space, also where that is escaped.
func cutColon(text []byte) (rest []byte, found bool) {
	return bytes.CutPrefix(bytes.TrimLeft(text, " \t\r\n\\trn"), []byte(":"))
}

func decodeEscapes(escapes []byte) (text []byte) {
	var units []uint16
	for escape := range bytes.FieldsFuncSeq(escapes, func(c rune) bool { return c == '\\' }) {
		unit, _ := strconv.ParseUint(string(escape[1:]), 16, 16) // the pattern has checked the digits
		units = append(units, uint16(unit))
	}
	for _, c := range utf16.Decode(units) {
		text = utf8.AppendRune(text, c)
	}
	return text
}

// An openValue follows a masked value that may go on in the next pieces, as it does when indented JSON is split into lines.
type openValue struct{ open, afterObject bool }

// noteRejected is given a piece that the mask has rejected.
func (v *openValue) noteRejected(m *mask, piece []byte) {
	if m == nil || v.open || json.Valid(piece) {
		return
	}
	v.open = m.findQuotedKey(piece, func(rest []byte) bool {
		rest = bytes.TrimSpace(rest)
		return len(rest) == 0 || rest[0] == '{' || rest[0] == '['
	}) != nil
}

// continuesIn reports whether the next piece may be part of the value. No JSON value has two objects in a row without a comma.
func (v *openValue) continuesIn(piece []byte) bool {
	if v.open {
		isObject := json.Valid(piece) && bytes.HasPrefix(bytes.TrimSpace(piece), []byte("{"))
		v.open, v.afterObject = !isObject || !v.afterObject, isObject
	}
	return v.open
}
