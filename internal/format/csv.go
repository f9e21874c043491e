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
	csvSample    = 32 << 10
	maxCSVHeader = 1 << 20
	// largeCSVRow is the size past which a row and its JSON, up to six times as long, need a reservation.
	largeCSVRow = 20 << 10
)

var (
	csvName = regexp.MustCompile(`(?i)\.([ctp]sv|tab)(?:\.(?:\d+|gz|gzip|zst|zstd|zlib|zz|deflate|bz2|bzip2|snappy|sz|zip))*$`)

	errQuoteTooLong = fmt.Errorf("has a quote that is not closed, or %w", errTooLong)
	errNoHeader     = errors.New("line 1 starts no header that ends within the limit of 1 MiB: look for a quote that is not closed")
)

// csvExtension returns csv, tsv, psv or tab if a name has that extension, perhaps before a compression's or a number.
func csvExtension(name string) string {
	if match := csvName.FindStringSubmatch(name); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// A csvTable is the state of reading one table.
type csvTable struct {
	*scanner
	row  csvRow
	line int // of the next row

	names    []string // an empty one is a column that must stay empty
	keys     [][]byte // each name as JSON, with its colon
	built    bool     // the names let a row be a [Piece.Built]
	header   []string // as the content has it, which joined files repeat
	titles   [][]byte // likewise
	width    int      // the fields of the header, with any empty ones at its end
	trailing bool     // a row may have more empty ones

	boundary tableBoundary
	document []byte
}

// csv gives an object for each row of CSV or TSV.
func (s *scanner) csv() error {
	s.skipPrefix(byteOrderMark)
	t := &csvTable{scanner: s, line: 1}
	options := s.CSV
	if match := csvSepLine.FindSubmatch(s.peek(sampleSize)); match != nil {
		named, _ := utf8.DecodeRune(match[1])
		options.Delimiter = cmp.Or(options.Delimiter, named)
		t.titles = append(t.titles, bytes.Clone(bytes.TrimRight(match[0], "\r\n")))
		s.pos += int64(len(match[0]))
		t.line++
	}
	s.begin()
	if ok, err := t.start(options); !ok {
		return err
	}
	if size := max(32*len(t.names), len(strings.Join(t.names, ""))); size > largeCSVRow {
		release, err := s.reserve.Acquire(4 * size) // as a header, as names, and in a row's cells and document
		if err != nil {
			return err
		}
		defer release()
	}
	for {
		s.skipPrefix(byteOrderMark) // files that were joined may each start with one
		if s.begin(); len(s.peek(1)) == 0 {
			return s.readError()
		}
		if err := t.nextRow(); err != nil {
			return err
		}
	}
}

// start passes over the title and the header, and reports whether rows can be read.
func (t *csvTable) start(options CSVOptions) (bool, error) {
	usual := ','
	switch csvExtension(t.name) {
	case "tsv", "tab":
		usual = '\t'
	case "psv":
		usual = '|'
	}
	for size := csvSample; ; size *= 2 {
		sample := t.peek(size)
		atEOF := len(sample) < size
		if atEOF && t.readError() != nil {
			return false, t.err
		}
		layout, err := chooseLayout(sample, atEOF, t.line, options, usual)
		if !atEOF && size < maxCSVHeader && (layout == nil || len(layout.rows) < layout.header+3) {
			continue
		}
		switch {
		case err != nil:
		case layout != nil:
			err = t.adopt(layout)
		case atEOF:
			return false, nil
		case len(options.Columns) > 0:
			err = t.adopt(&csvLayout{delimiter: cmp.Or(options.Delimiter, usual), header: -1})
		default:
			err = errNoHeader
		}
		if err != nil {
			return false, t.emit(Piece{Data: sample, Err: fmt.Errorf("no row was read, because %w", err)})
		}
		return true, nil
	}
}

func (t *csvTable) adopt(l *csvLayout) error {
	t.row.delimiter = utf8.AppendRune(nil, l.delimiter)
	names := t.CSV.Columns
	t.header, t.width = names, len(names)
	if first := max(l.header, 0); first < len(l.rows) && l.rows[first].isSingleQuoted() {
		return fmt.Errorf("line %d %w", l.rows[first].line, errSingleQuotes)
	}
	if l.header >= 0 {
		header := l.rows[l.header]
		if t.header = header.names; len(names) == 0 {
			if err := l.checkHeader(); err != nil {
				return fmt.Errorf("line %d %w", header.line, err)
			}
			names = header.names
		} else if ordered := header.orderOf(names); ordered != nil {
			names = ordered
		}
		for _, title := range l.rows[:l.header] {
			t.titles = append(t.titles, bytes.Clone(title.text))
		}
		t.width, t.row.spaced, t.row.loneCR = header.fields, header.spaced, header.loneCR
		above := t.unread()[:header.end]
		t.line += t.row.countBreaks(above)
		t.pos += int64(len(above))
	} else if len(l.rows) > 0 {
		if err := l.checkHeaderless(names, t.Masked); err != nil {
			return err
		}
		t.row.loneCR = l.rows[0].loneCR
	}
	t.trailing = l.allowsTrailing(t.width)
	t.setNames(names)
	return nil
}

func (t *csvTable) setNames(names []string) {
	t.names, t.keys = names, make([][]byte, len(names))
	t.boundary = tableBoundary{header: names, isName: make(map[string]bool, len(names)), configured: len(t.CSV.Columns) > 0, kinds: make(columnKinds, len(names))}
	t.built = true
	for i, name := range names {
		if name != "" {
			t.built = t.built && name != "_meta" && !t.boundary.isName[name] && utf8.ValidString(name)
			t.keys[i], t.boundary.isName[name] = append(appendString(nil, []byte(name)), ':'), true
		}
	}
}

// findRow scans the next row, reading more until it is complete or past the limit.
func (t *csvTable) findRow() (text []byte, scanned int, fault error) {
	const limit = maxPiece + len("\r\n")
	text = t.unread()
	text = text[:min(len(text), limit)]
	for atEOF := false; ; {
		if scanned, fault = t.row.read(text, atEOF, t.width); !errors.Is(fault, errPartialRow) {
			return text, scanned, fault
		}
		if len(text) == limit {
			break
		}
		size := min(2*len(text), limit)
		text = t.peek(size)
		if atEOF = len(text) < size; atEOF && t.readError() != nil {
			scanned, fault = t.row.read(text, false, t.width)
			return text, scanned, fault
		}
	}
	end, _, complete := t.row.lineEnd(text, false)
	switch {
	case !complete:
		return text, limit, errTooLong
	case t.row.delimiter[0] == '\t' && bytes.Count(text[:end], t.row.delimiter)+1 == t.width:
		return text, limit, t.row.scan(text, false, false)
	}
	return text, limit, errQuoteTooLong
}

func (t *csvTable) nextRow() error {
	text, scanned, fault := t.findRow()
	if errors.Is(fault, errPartialRow) {
		return t.err
	}
	size, lines := t.row.size, 1+t.row.breaks
	if fault != nil { // the next line may well be a row
		_, size, _ = t.row.lineEnd(text, true)
		lines = 1
	}
	if t.rescanned += int64(scanned - size); t.rescanned > 4*maxPiece+64*t.pos {
		if err := t.reject(text, 1, errors.New("is one of too many with a quote that is not closed, so the rest was not read")); err != nil {
			return err
		}
		t.skipToEnd()
		return nil
	}
	var err error
	if fault != nil {
		err = t.reject(text[:size], lines, fault)
	} else {
		err = t.emitRow(bytes.TrimRight(text[:size], "\r\n"), lines)
	}
	if t.line += lines; err == nil && fault == errTooLong { //nolint:errorlint // errQuoteTooLong wraps it
		t.skipLongLine()
	} else {
		t.pos += int64(size)
	}
	return err
}

func (t *csvTable) skipLongLine() {
	if t.newline = '\n'; t.row.loneCR {
		t.newline = '\r'
	}
	if t.skipToNewline() {
		t.pos++
	}
}

func (t *csvTable) reject(text []byte, lines int, cause error) error {
	place := fmt.Sprintf("line %d", t.line)
	if lines > 1 {
		place = fmt.Sprintf("the row on lines %d to %d", t.line, t.line+lines-1)
	}
	return t.emit(Piece{Data: bytes.TrimRight(text, "\r\n"), Err: fmt.Errorf("%s %w", place, cause)})
}

func (t *csvTable) emitRow(text []byte, lines int) error {
	const endOfFileMark = "\x1a" // as DOS programs write it
	if t.row.used() == 0 {
		t.boundary.afterEmpty = true
		return nil
	}
	if string(text) == endOfFileMark || slices.ContainsFunc(t.titles, func(title []byte) bool { return bytes.Equal(title, text) }) {
		return nil
	}
	if len(text) > largeCSVRow {
		release, err := t.reserve.Acquire(2 * len(text)) // unescaped, and as JSON
		if err != nil {
			return err
		}
		defer func() {
			t.document, t.row.unescaper = nil, nil
			clear(t.row.cells[:cap(t.row.cells)])
			release()
		}()
	}
	if err := cmp.Or(t.row.unescape(), t.check(text)); err != nil {
		return t.reject(text, lines, err)
	}
	if t.row.has(t.header) || t.followReorderedHeader() {
		t.boundary.afterEmpty, t.boundary.second = false, 0
		return nil
	}
	if err := t.boundary.check(&t.row, t.line); err != nil {
		return t.reject(text, lines, err)
	}
	document := t.document[:0]
	document = append(document, '{')
	for i, key := range t.keys {
		cell := t.row.cells[i]
		if key != nil {
			document = append(appendString(append(document, key...), cell), ',')
		} else if !isBlankCell(cell) {
			return t.reject(text, lines, fmt.Errorf("has a value in column %d, which has no name: name it, or set csv.columns", i+1))
		}
	}
	document[len(document)-1] = '}'
	t.document = document
	return t.emit(Piece{Data: document, Built: t.built})
}

// check says why the row cannot be a document, if it cannot.
func (t *csvTable) check(text []byte) error {
	fields, columns := len(t.row.cells), len(t.names)
	switch {
	case len(text) > maxPiece:
		return errTooLong
	case !utf8.Valid(text):
		return errNotUTF8
	case fields < columns && t.boundary.configured:
		return fmt.Errorf("has too few fields, %d and not the %d of csv.columns: correct the row, or if it is a title, remove it or add a header below it", fields, columns)
	case fields < columns:
		return fmt.Errorf("has too few fields, %d and not %d: correct the row, or set csv.delimiter or csv.columns", fields, columns)
	case t.row.used() > columns || fields > t.width && !t.trailing:
		return fmt.Errorf("has too many fields, %d and not %d: put quotes around a value that holds the delimiter, or set csv.delimiter or csv.columns", fields, columns)
	}
	return nil
}

// followReorderedHeader takes the row as the header if it has the same names in another order, as a joined file may.
func (t *csvTable) followReorderedHeader() bool {
	cells := t.row.cells[:len(t.names)]
	for _, cell := range cells {
		if !t.boundary.isName[string(bytes.TrimSpace(cell))] {
			return false
		}
	}
	names := t.row.names()[:len(cells)]
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return false
	}
	t.header = names
	t.setNames(names)
	return true
}
