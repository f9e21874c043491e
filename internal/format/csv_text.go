package format

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// In a table of only text, no number or date tells a header from a record. The first row is the header, unless one of
// the signs in this file says otherwise.

var (
	letterRun, digitRun = regexp.MustCompile(`\pL+`), regexp.MustCompile(`\d+`)
	csvCode             = regexp.MustCompile(`^\p{Lu}+[-_/]?\d\d[\p{Lu}\d_/-]*$`)
)

// isAllText reports whether nothing below the header, such as a number, shows that it is one.
func (l *csvLayout) isAllText() bool {
	header := &l.rows[l.header]
	kinds := make(columnKinds, len(header.names))
	for _, row := range l.rows[l.header+1:] {
		kinds.add(row.names)
	}
	for i, name := range header.names {
		if kinds.holdsValues(i) && !csvPlaceholder.MatchString(name) && !isHandle(name) {
			return false
		}
	}
	return kinds.anyHoldsValues() || !l.isAboveData(l.header)
}

// checkTextHeader says what suggests that the header of a table of text is a title or a record, if anything does.
func (l *csvLayout) checkTextHeader() error {
	if !l.isAllText() {
		return nil
	}
	names := l.rows[l.header].names
	rows, records := l.recordsBelow()
	for i := range min(2, len(records)) {
		if isBetterHeader(records[i], names, records[i+1:]) {
			return mayBeTitle(l.rows[rows[i]].line)
		}
	}
	if len(records) == 0 || isPlainHeader(names, records) {
		return nil
	}
	for i, record := range records {
		if line := l.rows[rows[i]].line; len(record) > len(names) {
			return mayBeRecord(fmt.Sprintf("it has fewer values than line %d", line))
		} else if sharesCell(record, names) {
			return mayBeRecord(fmt.Sprintf("line %d has the same value in one column", line))
		}
	}
	switch next := &l.rows[l.header+1]; {
	case slices.Equal(next.names, names):
		return mayBeRecord(fmt.Sprintf("line %d is the same", next.line))
	case anyColumn(names, records, resembles):
		return mayBeRecord("it has a code, a handle, a sentence or a placeholder above values of that kind")
	case len(names) == 2 && titleWord.MatchString(names[0]) && !titleWord.MatchString(names[1]) && areNames(records[0]):
		return mayBeTitle(l.rows[rows[0]].line)
	}
	return nil
}

func mayBeTitle(header int) error {
	return fmt.Errorf("may be a title, since line %d looks more like a header: set csv.columns to the header's names", header)
}

func mayBeRecord(why string) error {
	return fmt.Errorf("looks like a record and not a header, since %s: set csv.columns to the names of the fields", why)
}

// recordsBelow returns the positions and the cells of the rows that fit the header and do not repeat it.
func (l *csvLayout) recordsBelow() (rows []int, records [][]string) {
	header := &l.rows[l.header]
	for row := l.header + 1; row < len(l.rows); row++ {
		if r := &l.rows[row]; r.fits(header) && r.orderOf(header.names) == nil && !slices.Equal(r.names, header.names) {
			rows, records = append(rows, row), append(records, r.names)
		}
	}
	return rows, records
}

// isPlainHeader reports whether the names are so familiar that nothing in the records could outweigh them.
func isPlainHeader(names []string, records [][]string) bool {
	return most(names, isPlainName) || every(names, placeName.MatchString) ||
		anyColumn(names, records, func(name string, values []string) bool {
			return isUsualName(name) && (isPlainName(name) || !slices.ContainsFunc(values, isUsualName))
		})
}

// isBetterHeader reports whether a row is more like the header of the records than the one above it is.
func isBetterHeader(row, header []string, records [][]string) bool {
	known := totalFamiliarity(header)
	switch {
	case !areNames(row):
		return false
	case hasUsualNames(row):
		return totalFamiliarity(row) > known && (every(row, isKnownName) || most(row, isPlainName) && !slices.ContainsFunc(header, isUsualName))
	case every(row, isPlainName) && !slices.ContainsFunc(row, isPhrase):
		return known == 0 && len(records) > 0 && !slices.ContainsFunc(records, func(record []string) bool { return totalFamiliarity(record) > 0 })
	}
	// Only this row is in lower case, below a phrase.
	blendsIn := func(cell string, values []string) bool {
		return caseOf(cell) != lowerCase || !hasOtherCase(cell, values)
	}
	return len(records) > 1 && isPhrase(header[0]) && !slices.ContainsFunc(header, isPlainName) && !anyColumn(row, records, blendsIn)
}

func sharesCell(a, b []string) bool {
	for i := range min(len(a), len(b)) {
		if len(a[i]) > 1 && a[i] == b[i] {
			return true
		}
	}
	return false
}

// A columnTest compares a cell with the other values of its column, none of which is empty.
type columnTest func(cell string, values []string) bool

func anyColumn(cells []string, records [][]string, test columnTest) bool {
	var values []string
	for i, cell := range cells {
		values = values[:0]
		for _, record := range records {
			if i < len(record) && record[i] != "" {
				values = append(values, record[i])
			}
		}
		if cell != "" && test(cell, values) {
			return true
		}
	}
	return false
}

// resembles reports whether a cell is what names seldom are, and fits its column: n/a, @ann, a sentence, or a code such as AB-12.
func resembles(cell string, values []string) bool {
	if csvPlaceholder.MatchString(cell) {
		return len(values) > 0 && every(values, isValue)
	}
	if isHandle(cell) {
		return len(values) > 0 && every(values, isHandle)
	}
	if isProse(cell) {
		return strings.HasSuffix(cell, ".") && slices.ContainsFunc(values, isProse) // a long name has no full stop
	}
	hasPattern := func(value string) bool { return patternOf(value) == patternOf(cell) }
	return len(values) > 0 && csvCode.MatchString(cell) && every(values, hasPattern)
}

func isPhrase(cell string) bool { return strings.Contains(cell, " ") }
func isProse(cell string) bool  { return strings.Count(cell, " ") >= maxNameWords }

func patternOf(cell string) string {
	return digitRun.ReplaceAllLiteralString(letterRun.ReplaceAllLiteralString(cell, "a"), "0")
}

type letterCase int

const (
	lowerCase letterCase = iota
	titleCase
	upperCase
)

func caseOf(cell string) letterCase {
	switch first, _ := utf8.DecodeRuneInString(cell); {
	case !unicode.IsUpper(first):
		return lowerCase
	case cell == strings.ToUpper(cell):
		return upperCase
	}
	return titleCase
}

func hasOtherCase(cell string, values []string) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(value string) bool { return caseOf(value) == caseOf(cell) })
}

// continues reports whether a row is more like the records than the header. It is if it has a sentence or repeats a cell
// of theirs. It also is if it has their letter case where the header has another, and nothing in it suggests names.
func continues(cells, header []string, records [][]string) bool {
	sameCase := false
	for i, cell := range cells {
		if isProse(cell) || slices.ContainsFunc(records, func(record []string) bool { return record[i] == cell }) {
			return true
		}
		sameCase = sameCase || caseOf(cell) != caseOf(header[i]) &&
			slices.ContainsFunc(records, func(record []string) bool { return record[i] != "" && caseOf(record[i]) == caseOf(cell) })
	}
	return sameCase && !anyColumn(cells, records, hasOtherCase) && (!hasKnownNames(cells) || slices.ContainsFunc(records, hasKnownNames))
}
