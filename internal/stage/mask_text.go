package stage

import (
	"bytes"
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

// inspectText finds "name": in text that holds JSON, however often that was escaped, and 'name': as Python prints it.
func (w *maskWriter) inspectText(text []byte) {
	if bytes.Contains(text, []byte(`\u`)) {
		text = unicodeEscapes.ReplaceAllFunc(text, decodeEscapes)
	}
	for _, quote := range []byte{'"', '\''} {
		_, rest, found := bytes.Cut(text, []byte{quote})
		for found && w.leaked == nil {
			var name []byte
			if name, rest, found = bytes.Cut(rest, []byte{quote}); found && startsWithColon(rest) {
				w.leaked = w.find(bytes.TrimRight(name, `\`))
			}
		}
	}
}

// startsWithColon skips white space, also where that is escaped.
func startsWithColon(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(text, " \t\r\n\\trn"), []byte(":"))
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
