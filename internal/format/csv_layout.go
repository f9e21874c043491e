package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	csvDelimiters = ",;\t|"
	csvSampleRows = 40
)

var (
	csvSepLine = regexp.MustCompile(`^(?i)"?sep=([^"\r\n\x{fffd}])"?[,;\t|]*(?:\r\n?|\n|$)`)

	// Years and dates can name columns. The other values cannot.
	csvYear  = regexp.MustCompile(`^(?:19|20)\d\d$`)
	csvDate  = regexp.MustCompile(`^(?:\d{4}-\d\d|\d{1,4}[-/.]\d\d?[-/.]\d{1,4})(?:[T ]\d\d?:\d\d.*)?$`)
	csvValue = regexp.MustCompile(`^(?i:[-+]?\p{Sc}?[.,]?\d[\d.,:]*(?:e[-+]?\d+)?%?|true|false|[^@\s]+@[^@\s]+\.\w+|(?:https?|s3)://\S+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$`)
)

// A sampledRow is one of the first rows that are not empty.
type sampledRow struct {
	text         []byte
	line, breaks int
	end          int      // its offset in the sample
	names        []string // without the empty ones at the end
	fields       int
	err          error
	loneCR       bool // it ends with one
	spaced       bool // a space follows each delimiter, as in a sentence
	emptyBelow   bool
}

// A csvLayout is the start of the content, as one delimiter reads it.
type csvLayout struct {
	delimiter rune
	rows      []sampledRow
	header    int // in rows; the ones before it are the title
}

// sampleRows reads the first rows of text, which starts at the given line.
func sampleRows(text []byte, atEOF bool, line int, delimiter rune) (rows []sampledRow) {
	r := csvRow{delimiter: utf8.AppendRune(nil, delimiter), loneCR: true}
	for at, width := 0, 0; at < len(text) && len(rows) < csvSampleRows; line += 1 + r.breaks {
		rest := bytes.TrimPrefix(text[at:], []byte(byteOrderMark))
		_, err := r.read(rest, atEOF, width)
		end, next, complete := r.lineEnd(rest, atEOF)
		if !complete || errors.Is(err, errPartialRow) {
			break
		} else if err == nil {
			err = r.unescape()
		}
		if err != nil {
			r.cells, r.size, r.breaks = r.cells[:0], next, 0
		}
		at = len(text) - len(rest) + r.size
		if err == nil && r.used() == 0 {
			if len(rows) > 0 {
				rows[len(rows)-1].emptyBelow = true
			}
			continue
		}
		spaces := bytes.Count(rest[:end], []byte(string(delimiter)+" "))
		rows = append(rows, sampledRow{
			text: rest[:end], line: line, breaks: r.breaks, end: at, names: r.names()[:r.used()], fields: len(r.cells), err: err,
			loneCR: text[at-1] == '\r' && !bytes.HasPrefix(bytes.TrimLeft(text[at:], "\r"), []byte("\n")),
			spaced: spaces > 0 && spaces >= r.used()-1,
		})
	}
	return rows
}

func (r *sampledRow) filled() (n int) {
	for _, name := range r.names {
		if name != "" {
			n++
		}
	}
	return n
}

// fits reports whether the row has the fields of a header.
func (r *sampledRow) fits(header *sampledRow) bool {
	return r.err == nil && r.fields >= len(header.names) && len(r.names) <= header.fields
}

// isHeaderFor reports whether the row names these columns, but for names that it leaves out or repeats.
func (r *sampledRow) isHeaderFor(columns []string) bool {
	if r.fields < len(columns) || len(r.names) > len(columns) {
		return false
	}
	for i, name := range r.names {
		if name != "" && !strings.EqualFold(name, columns[i]) && !slices.Contains(r.names[:i], name) {
			return false
		}
	}
	return true
}

func isPeriod(cell string) bool { return csvYear.MatchString(cell) || csvDate.MatchString(cell) }
func isValue(cell string) bool  { return csvValue.MatchString(cell) || csvDate.MatchString(cell) }

// isData reports whether a row is plainly not a header.
func (l *csvLayout) isData(row int) bool {
	for i, cell := range l.rows[row].names {
		if !isValue(cell) {
			continue
		}
		if i == 0 || !isPeriod(cell) || row+1 == len(l.rows) {
			return true
		}
		if below := l.rows[row+1].names; i < len(below) && isPeriod(below[i]) {
			return true
		}
	}
	return false
}

// isAboveData reports whether a row is plainly a header: it has names, and the next row has values.
func (l *csvLayout) isAboveData(row int) bool {
	return row+1 < len(l.rows) && !l.isData(row) && slices.ContainsFunc(l.rows[row+1].names, isValue)
}

// isSentence reports whether a row is as wide as the header below it only through its punctuation.
func (l *csvLayout) isSentence(row int) bool {
	if !l.rows[row].spaced || row+2 >= len(l.rows) || l.isData(row+1) {
		return false
	}
	return !l.rows[row+1].spaced && (l.rows[row].emptyBelow || l.isAboveData(row+1))
}

// agreement is how many more of the rows below one fit it than do not.
func (l *csvLayout) agreement(header int) (n int) {
	for _, row := range l.rows[header+1:] {
		if row.fits(&l.rows[header]) {
			n++
		} else {
			n--
		}
	}
	return n
}

// findHeader returns the first row that is as wide as the table, if what is above it can only be a title.
// Otherwise it returns an earlier one, so that the rows that do not fit are rejected and none is skipped.
func (l *csvLayout) findHeader() int {
	var widths []int
	for _, row := range l.rows {
		if row.filled() > 1 {
			widths = append(widths, len(row.names))
		}
	}
	if len(widths) == 0 { // one column, where only an empty row sets a title apart
		if i := slices.IndexFunc(l.rows, func(r sampledRow) bool { return r.emptyBelow }); i >= 0 && !l.isData(i) && l.isAboveData(i+1) {
			return i + 1
		}
		return 0
	}
	slices.Sort(widths)
	wide := slices.IndexFunc(l.rows, func(r sampledRow) bool { return r.filled() > 1 && len(r.names) >= widths[len(widths)/2] })
	for l.isSentence(wide) || l.isCaption(wide) {
		wide++
	}
	if wide == 0 {
		return 0
	}
	first := slices.IndexFunc(l.rows[:wide], func(r sampledRow) bool { return len(r.names) > 1 || r.err != nil })
	above := l.rows[wide-1]
	isPlainTitle := first < 0 && (above.fields > 1 || !l.rows[wide].spaced && wide+1 < len(l.rows))
	if !l.isData(wide) && l.agreement(wide) >= 0 && (isPlainTitle || above.emptyBelow || l.isAboveData(wide) || l.isCaption(wide-1)) {
		return wide
	}
	return max(first, 0)
}

// takesAsRow reports whether the header of another layout is in one of this one's rows.
func (l *csvLayout) takesAsRow(other *csvLayout) bool {
	line := other.rows[other.header].line
	return l.agreement(l.header) > 0 && slices.ContainsFunc(l.rows[l.header+1:], func(r sampledRow) bool {
		return r.line <= line && line <= r.line+r.breaks && r.fits(&l.rows[l.header])
	})
}

// score is higher for a likelier layout. Between equals, tabs are seldom part of a value, and a comma before a space often is.
func (l *csvLayout) score() int {
	score := 4 * l.agreement(l.header)
	if l.delimiter == '\t' {
		score += 2
	}
	if !l.rows[l.header].spaced {
		score++
	}
	return score
}

// chooseLayout finds the delimiter and the header. With columns, header is -1 if there is none.
// The layout is nil if the sample has no rows.
func chooseLayout(sample []byte, atEOF bool, line int, options CSVOptions, usual rune) (*csvLayout, error) {
	delimiters := csvDelimiters
	if options.Delimiter != 0 {
		delimiters, usual = string(options.Delimiter), options.Delimiter
	}
	var tables []*csvLayout
	var fallback *csvLayout
	for _, delimiter := range delimiters {
		l := &csvLayout{delimiter: delimiter, rows: sampleRows(sample, atEOF, line, delimiter)}
		if len(l.rows) == 0 {
			if atEOF {
				return nil, nil
			}
			continue
		}
		if delimiter == usual {
			fallback = l
		}
		if len(options.Columns) > 0 {
			tables = append(tables, l)
		} else if l.header = l.findHeader(); l.rows[l.header].fields > 1 {
			tables = append(tables, l)
		}
	}
	switch {
	case len(tables) > 0 && len(options.Columns) > 0:
		return layoutForColumns(tables, options.Columns, usual)
	case len(tables) > 0:
		return likeliest(tables)
	case fallback == nil:
		return nil, nil
	case options.Delimiter == 0 && fallback.rows[0].err == nil && !fallback.isAboveData(0):
		return nil, fmt.Errorf("line %d has no comma, semicolon, tab or bar: set csv.delimiter, to any character if there is one column, and csv.columns if there is no header", fallback.rows[0].line)
	case len(options.Columns) == 0 && fallback.rows[0].hasOtherDelimiter():
		return nil, fmt.Errorf("line %d has no %q, but has another delimiter: correct csv.delimiter, or set csv.columns if there is one column", fallback.rows[0].line, usual)
	}
	return fallback, nil
}

// hasOtherDelimiter reports whether a row of one field has a comma, semicolon, tab or bar outside quotes.
func (r *sampledRow) hasOtherDelimiter() bool {
	return slices.ContainsFunc([]rune(csvDelimiters), func(delimiter rune) bool {
		rows := sampleRows(r.text, true, r.line, delimiter)
		return len(rows) > 0 && len(rows[0].names) > 1
	})
}

func likeliest(tables []*csvLayout) (*csvLayout, error) {
	tables = slices.DeleteFunc(slices.Clone(tables), func(l *csvLayout) bool {
		return slices.ContainsFunc(tables, func(other *csvLayout) bool { return other.takesAsRow(l) })
	})
	slices.SortStableFunc(tables, func(a, b *csvLayout) int { return cmp.Compare(b.score(), a.score()) })
	if len(tables) > 1 && tables[0].score() == tables[1].score() {
		return nil, ambiguousDelimiter(tables[0], tables[1])
	}
	return tables[0], nil
}

func ambiguousDelimiter(a, b *csvLayout) error {
	return fmt.Errorf("line %d could be separated by %q or by %q: set csv.delimiter", a.rows[a.header].line, a.delimiter, b.delimiter)
}

// layoutForColumns chooses the delimiter that gives the most rows with these columns.
func layoutForColumns(tables []*csvLayout, columns []string, usual rune) (*csvLayout, error) {
	header := &sampledRow{names: columns, fields: len(columns)}
	fitting := func(l *csvLayout) (n int) {
		for _, row := range l.rows {
			if row.fits(header) {
				n++
			}
		}
		return n
	}
	slices.SortStableFunc(tables, func(a, b *csvLayout) int { return cmp.Compare(fitting(b), fitting(a)) })
	l := tables[0]
	if len(tables) > 1 && fitting(l) == fitting(tables[1]) {
		if len(columns) > 1 && fitting(l) > 0 {
			return nil, ambiguousDelimiter(l, tables[1])
		}
		if i := slices.IndexFunc(tables, func(t *csvLayout) bool { return t.delimiter == usual && fitting(t) == fitting(l) }); i >= 0 {
			l = tables[i]
		}
	}
	if !l.rows[0].isHeaderFor(columns) {
		l.header = l.findHeader()
		for row := 0; row < min(len(l.rows), maxCaptionRows) && !l.isData(row); row++ {
			if l.rows[row].orderOf(columns) != nil {
				l.header = row
				break
			}
		}
	}
	if first := l.rows[l.header]; !first.isHeaderFor(columns) && first.orderOf(columns) == nil {
		l.header = -1
	}
	return l, nil
}

// checkHeader says why the header cannot name the fields, if it cannot.
func (l *csvLayout) checkHeader() error {
	header := l.rows[l.header]
	switch {
	case header.err != nil:
		return header.err
	case !utf8.ValidString(strings.Join(header.names, ",")):
		return errNotUTF8
	case l.isData(l.header):
		return errors.New("has values such as numbers or dates, so it is not taken as a header: set csv.columns to the names of the fields")
	}
	if row := l.header - 1; row >= 0 && l.isSentence(row) && len(l.rows[row].names) > 1 && header.fits(&l.rows[row]) &&
		(!l.rows[row].emptyBelow || !l.isAboveData(l.header)) {
		return fmt.Errorf("or line %d could be the header: set csv.columns to the header's names", l.rows[row].line)
	}
	if row := l.rivalAbove(); row >= 0 {
		return fmt.Errorf("could be the header, but line %d may not be a title: set csv.columns to the names of the fields", l.rows[row].line)
	}
	if row := l.rivalBelow(); row >= 0 {
		return fmt.Errorf("or line %d could be the header: set csv.columns to the header's names", l.rows[row].line)
	}
	if err := l.checkTextHeader(); err != nil {
		return err
	}
	seen := map[string]int{}
	for i, name := range header.names {
		if first, ok := seen[name]; ok && name != "" {
			return fmt.Errorf("gives columns %d and %d the same name: rename one, or set csv.columns to the header's names with that one changed", first+1, i+1)
		}
		seen[name] = i
		if name == "" && slices.ContainsFunc(l.rows[l.header+1:], func(r sampledRow) bool { return r.fits(&header) && i < len(r.names) && r.names[i] != "" }) {
			return fmt.Errorf("has no name for column %d: name it, or set csv.columns to the header's names with that one added", i+1)
		}
	}
	return nil
}

// allowsTrailing reports whether empty fields past the last column are only trailing delimiters.
// Where that column can be empty, they may come from a delimiter in a value that lacks its quotes.
func (l *csvLayout) allowsTrailing(width int) bool {
	var trailing, exact, endsEmpty int
	for _, row := range l.rows[l.header+1:] {
		switch {
		case row.fields > width:
			trailing++
		case row.fields == width && len(row.names) < width:
			endsEmpty++
		default:
			exact++
		}
	}
	return endsEmpty == 0 || trailing > exact+endsEmpty
}
