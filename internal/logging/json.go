package logging

import (
	"fmt"
	"unicode"
	"unicode/utf16"
)

// AppendPrintableJSON appends JSON text, escaping what JSON allows in a string
// and a terminal may obey or hide. The value stays the same. The text may be
// indented, with spaces.
func AppendPrintableJSON(dst, text []byte) []byte {
	for _, r := range string(text) {
		if unicode.IsGraphic(r) || r == '\n' {
			dst = append(dst, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			dst = fmt.Appendf(dst, `\u%04x`, unit)
		}
	}
	return dst
}
