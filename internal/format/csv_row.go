package format

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
)

const maxColumns = 16384 // as in Excel

// Each of these continues a sentence that starts with the place of a row.
var (
	errUnclosedQuote = errors.New("has a quote that is not closed: close it, and double each quote inside a quoted field")
	errAfterQuote    = errors.New("has a quote that is not closed at the end of its field: close it, and double each quote inside a quoted field")
	errManyFields    = errors.New("has more than the limit of 16,384 fields")
)

// errPartialRow says that more text is needed to find the end of a row.
var errPartialRow = errors.New("the row is not complete")

// A csvRow finds one row at a time. encoding/csv cannot do that here: it reads an unclosed quote to the
// end of the input, cannot go back to the line after it, and does not end a line at a carriage return.
type csvRow struct {
	delimiter []byte
	loneCR    bool // a carriage return ends a line by itself
	spaced    bool // spaces after a delimiter are not part of a value

	cells   [][]byte // valid until the text changes
	escaped []int    // the cells that are still in their quotes, since they hold quotes or line breaks
	quoted  bool     // some cell was in quotes
	size    int      // of the row with its ending, or of what was scanned before a fault
	breaks  int      // line breaks inside quotes

	unescaper *csvUnescaper
}

// lineEnd returns where the first line of text ends and where the next starts, or else the length of text.
func (r *csvRow) lineEnd(text []byte, atEOF bool) (end, next int, ok bool) {
	if r.loneCR {
		end = bytes.IndexAny(text, "\r\n")
	} else {
		end = bytes.IndexByte(text, '\n')
	}
	switch {
	case end < 0:
		end, next, ok = len(text), len(text), atEOF
	case text[end] == '\n':
		next, ok = end+1, true
	case end+1 < len(text) && text[end+1] == '\n':
		next, ok = end+2, true
	default:
		next, ok = end+1, atEOF || end+1 < len(text)
	}
	for end > 0 && text[end-1] == '\r' {
		end--
	}
	return end, next, ok
}

// scan finds the cells of the first row of text. A quote that does not start a field is an ordinary
// character, and without quoting every quote is.
func (r *csvRow) scan(text []byte, atEOF, quoting bool) error {
	r.cells, r.escaped, r.quoted, r.size, r.breaks = r.cells[:0], r.escaped[:0], false, len(text), 0
	end, next, complete := r.lineEnd(text, atEOF)
	for at := 0; complete; at += len(r.delimiter) {
		if len(r.cells) == maxColumns {
			r.size = next
			return errManyFields
		}
		if open := r.skipSpaces(text[:end], at); quoting && open < end && text[open] == '"' {
			closed, hasQuotes := closingQuote(text, open)
			if closed < 0 && atEOF {
				return errUnclosedQuote
			} else if closed < 0 {
				break
			}
			cell, hasBreaks := text[open+1:closed], closed > end
			if hasBreaks {
				r.breaks += r.countBreaks(cell)
				end, next, complete = r.lineEnd(text[closed:], atEOF)
				if end, next = closed+end, closed+next; !complete {
					break
				}
			}
			if hasQuotes || hasBreaks {
				cell, r.escaped = text[open:closed+1], append(r.escaped, len(r.cells))
			}
			r.cells, r.quoted = append(r.cells, cell), true
			if at = r.skipSpaces(text[:end], closed+1); at < end && !bytes.HasPrefix(text[at:end], r.delimiter) {
				r.size = next
				return errAfterQuote
			}
		} else {
			if r.spaced {
				at = open
			}
			size := bytes.Index(text[at:end], r.delimiter)
			if size < 0 {
				size = end - at
			}
			r.cells, at = append(r.cells, text[at:at+size]), at+size
		}
		if at == end {
			r.size = next
			return nil
		}
	}
	return errPartialRow
}

// read is scan for a table of the given width, or 0 if that is not known. Databases write tabs with no quoting,
// so there a quote is ordinary if it is malformed, or if it would join lines that are whole rows.
func (r *csvRow) read(text []byte, atEOF bool, width int) (scanned int, err error) {
	err = r.scan(text, atEOF, true)
	scanned = r.size
	if r.delimiter[0] != '\t' || errors.Is(err, errPartialRow) || err == nil && !r.quoted {
		return scanned, err
	}
	isWhole := func(line []byte) bool { return bytes.Count(line, r.delimiter)+1 == width }
	end, _, _ := r.lineEnd(text, atEOF)
	if width > 0 && !isWhole(text[:end]) {
		return scanned, err
	}
	if err == nil {
		row := bytes.TrimRight(text[:r.size], "\r\n")
		joinsRows := r.breaks > 0 && width > 1 && isWhole(row[bytes.LastIndexAny(row, "\r\n")+1:])
		if !joinsRows && len(r.cells) >= width {
			return scanned, nil
		}
	}
	return scanned, r.scan(text, atEOF, false)
}

func (r *csvRow) skipSpaces(line []byte, at int) int {
	for at < len(line) && line[at] == ' ' && r.delimiter[0] != ' ' {
		at++
	}
	return at
}

func (r *csvRow) countBreaks(text []byte) int {
	n := bytes.Count(text, []byte("\n"))
	if r.loneCR {
		n += bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
	}
	return n
}

// closingQuote finds the quote that closes the one at open, or returns -1.
func closingQuote(text []byte, open int) (at int, hasQuotes bool) {
	for at = open + 1; ; at, hasQuotes = at+2, true {
		i := bytes.IndexByte(text[at:], '"')
		if i < 0 {
			return -1, false
		}
		if at += i; at+1 == len(text) || text[at+1] != '"' {
			return at, hasQuotes
		}
	}
}

// used counts the cells up to the last one that is not blank.
func (r *csvRow) used() int {
	n := len(r.cells)
	for n > 0 && isBlankCell(r.cells[n-1]) {
		n--
	}
	return n
}

func isBlankCell(cell []byte) bool { return len(bytes.TrimSpace(cell)) == 0 }

// A csvUnescaper is the reusable state of [csvRow.unescape].
type csvUnescaper struct {
	text   []byte
	source bytes.Reader
	reader *csv.Reader
}

// unescape gives the escaped cells their values.
func (r *csvRow) unescape() error {
	if len(r.escaped) == 0 {
		return nil
	}
	if r.unescaper == nil {
		u := new(csvUnescaper)
		u.reader = csv.NewReader(bufio.NewReader(&u.source))
		u.reader.ReuseRecord, u.reader.FieldsPerRecord = true, -1
		r.unescaper = u
	}
	u := r.unescaper
	u.text = u.text[:0]
	for _, i := range r.escaped {
		u.text = append(append(u.text, r.cells[i]...), ',')
	}
	u.text[len(u.text)-1] = '\n'
	for i := 0; r.loneCR && i < len(u.text)-1; i++ {
		if u.text[i] == '\r' && u.text[i+1] != '\n' {
			u.text[i] = '\n'
		}
	}
	u.source.Reset(u.text)
	values, err := u.reader.Read()
	if err != nil {
		return errAfterQuote
	}
	u.text = u.text[:0] // the values are shorter than their text, so it does not move
	for n, i := range r.escaped {
		start := len(u.text)
		u.text = append(u.text, values[n]...)
		r.cells[i] = u.text[start:]
	}
	return nil
}

// names returns the cells without the spaces around them.
func (r *csvRow) names() []string {
	names := make([]string, len(r.cells))
	for i, cell := range r.cells {
		names[i] = string(bytes.TrimSpace(cell))
	}
	return names
}

// has reports whether the row is these names, whatever empty cells follow them.
func (r *csvRow) has(names []string) bool {
	return len(r.cells) >= len(names) && slices.EqualFunc(r.cells[:len(names)], names, func(cell []byte, name string) bool {
		return string(bytes.TrimSpace(cell)) == name
	}) && r.used() <= len(names)
}
