package stage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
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
	for name, value := range quotedKeys(text) {
		if w.leaked = cmp.Or(w.leaked, w.find(name)); w.leaked != nil {
			return
		}
		w.noteNearMiss(name, value)
	}
}

// quotedKeys finds "name": in text that holds JSON, however often that was escaped, and 'name': as Python prints it.
// It yields each name with the text after its colon.
func quotedKeys(text []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		if bytes.Contains(text, []byte(`\u`)) {
			text = unicodeEscapes.ReplaceAllFunc(text, decodeEscapes)
		}
		for _, quote := range []byte{'"', '\''} {
			_, rest, found := bytes.Cut(text, []byte{quote})
			for found {
				var name []byte
				name, rest, found = bytes.Cut(rest, []byte{quote})
				if value, isKey := cutColon(rest); isKey && !yield(bytes.TrimRight(name, `\`), value) {
					return
				}
			}
		}
	}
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
	for name, rest := range quotedKeys(piece) {
		if rest = bytes.TrimSpace(rest); len(rest) == 0 || rest[0] == '{' || rest[0] == '[' {
			v.open = v.open || m.find(name) != nil || m.mayMean(name)
		}
	}
}

// continuesIn reports whether the next piece may be part of the value. No JSON value has two objects in a row without a comma.
func (v *openValue) continuesIn(piece []byte) bool {
	if v.open {
		whole := isObject(piece)
		v.open, v.afterObject = !whole || !v.afterObject, whole
	}
	return v.open
}
