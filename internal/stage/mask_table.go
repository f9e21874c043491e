package stage

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"source-sqs/internal/format"
	"source-sqs/internal/jsonwalk"
)

// earlyLines is how far into a text a table's header is looked for.
const earlyLines = 32

var errMaskedColumn = errors.New("the text looks like a table with a masked column, which cannot be masked in plain text, " +
	"so it is rejected from its header on: set split to csv")

// A tableWatch looks for a masked column in content that is read as text, whose rows have no names for a mask to find.
type tableWatch struct {
	entry string // of a zip, each of which is watched afresh
	lines int
	found bool
}

// follows reports whether a piece comes after a header that was found.
func (t *tableWatch) follows(piece *format.Piece) bool {
	if t.entry != piece.Choice.Entry {
		*t = tableWatch{entry: piece.Choice.Entry}
	}
	return t.found
}

// findsHeader reports whether the next piece has an early line that names a masked column.
func (t *tableWatch) findsHeader(s *Stages, piece []byte) bool {
	if t.lines >= earlyLines || !s.HasMask() {
		return false
	}
	if jsonwalk.StartsObject(piece) {
		t.lines++
		return false
	}
	for line := range bytes.FieldsFuncSeq(piece, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if t.lines++; s.namesMaskedColumn(string(line), t.lines == 1) {
			t.found = !json.Valid(piece) || isOneQuotedCell(piece) && t.lines == 1
			return t.found
		} else if t.lines == earlyLines {
			break
		}
	}
	return false
}

// isOneQuotedCell tells the only header that is also valid JSON.
func isOneQuotedCell(piece []byte) bool {
	return piece[0] == '"' && !bytes.ContainsAny(piece, delimiters)
}

const delimiters = ",;\t|"

// namesMaskedColumn takes a line without a delimiter for a header only if it is the first.
func (s *Stages) namesMaskedColumn(line string, first bool) bool {
	if !first && !strings.ContainsAny(line, delimiters) {
		return false
	}
	for cell := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(delimiters, c) }) {
		name := strings.Trim(cell, " \"'\ufeff")
		beforeDot, _, dotted := strings.Cut(name, ".")
		if isProse := dotted && strings.Contains(beforeDot, " "); !isProse && s.masks(name) {
			return true
		}
	}
	return false
}
