package logging

import (
	"unicode"

	"source-sqs/internal/jsonescape"
)

// AppendPrintableJSON appends JSON text, escaping what JSON allows in a string
// and a terminal may obey or hide. The value stays the same. The text may be
// indented, with spaces.
func AppendPrintableJSON(dst, text []byte) []byte {
	for _, r := range string(text) {
		if unicode.IsGraphic(r) || r == '\n' {
			dst = append(dst, string(r)...)
		} else {
			dst = jsonescape.Append(dst, r)
		}
	}
	return dst
}
