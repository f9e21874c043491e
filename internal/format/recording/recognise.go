package recording

import (
	"bytes"
	"io"
	"regexp"

	"source-sqs/internal/format"
)

// OpeningBytes is how much of a file Recognise needs.
const OpeningBytes = cliOpeningBytes

// headerOpening also matches a header that was indented or put in an array, for which a Reader names the fix.
var headerOpening = regexp.MustCompile(`^[\s\x{FEFF}\[]*\{[^\n]*?\s*"format"\s*:\s*"` + formatName + `"`)

// Recognise reports whether a file that begins with these bytes is meant for a [Reader].
func Recognise(opening []byte) bool {
	content, err := format.Gunzip(bytes.NewReader(opening))
	if err != nil {
		return false
	}
	text, _ := io.ReadAll(io.LimitReader(format.UTF8(content), cliOpeningBytes)) // the opening may end anywhere
	return cliOpening.Match(text) || headerOpening.Match(text)
}
