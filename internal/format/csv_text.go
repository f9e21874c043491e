package format

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// In a table of only text, no number or date tells a header from a record. This file has the signs that remain.

var letterRun, digitRun = regexp.MustCompile(`\pL+`), regexp.MustCompile(`\d+`)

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

// textRival returns a row that suggests that the header of a table of text is a title or a record, or else -1.
func (l *csvLayout) textRival() int {
	header := &l.rows[l.header]
	if !l.isAllText() {
		return -1
	}
	if above := l.header - 1; above >= 0 && l.rows[above].fields >= max(2, len(header.names)) && !l.isSetApart(above) {
		return above // a padded title, or a record with empty fields
	}
	rows, records := l.recordsBelow()
	for i := range min(2, len(records)) {
		if isBetterHeader(records[i], header.names, records[i+1:]) {
			return rows[i]
		}
	}
	next := l.header + 1
	if next == len(l.rows) || isPlainHeader(header.names, records) {
		return -1
	}
	if i := slices.IndexFunc(records, func(record []string) bool { return len(record) > len(header.names) || sharesCell(record, header.names) }); i >= 0 {
		return rows[i]
	}
	switch names := header.names; {
	case anyColumn(names, records, resembles), titleWord.MatchString(names[0]) && areNames(l.rows[next].names):
		return next
	case next+1 == len(l.rows), len(names) == 1, anyColumn(names, records, standsOut), anyColumn(names, records, isOnlyKnownName):
		return -1
	}
	return next // the header has no familiar word, and every column goes on as it began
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
	if !areNames(row) {
		return false
	}
	known := totalFamiliarity(header)
	if totalFamiliarity(row) > known && (hasUsualNames(row) || known == 0 && hasKnownNames(row)) {
		return true
	}
	blendsIn := func(cell string, values []string) bool { return !standsOut(cell, values) }
	return len(records) > 1 && !slices.ContainsFunc(header, isPlainName) && !every(header, placeName.MatchString) && !anyColumn(row, records, blendsIn)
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

// isOnlyKnownName discounts a word such as Street if most of the values have one too.
func isOnlyKnownName(cell string, values []string) bool {
	return isKnownName(cell) && 2*count(values, isKnownName) <= len(values)
}

// resembles reports whether a cell is what names seldom are, and fits its column: n/a, a sentence, or a code such as AB-12.
func resembles(cell string, values []string) bool {
	if csvPlaceholder.MatchString(cell) {
		return len(values) > 0 && every(values, isValue)
	}
	if isProse(cell) {
		return !strings.HasSuffix(cell, "?") && slices.ContainsFunc(values, isProse) // a survey's names are questions
	}
	pattern := patternOf(cell)
	return len(values) > 0 && strings.Contains(pattern, "0") && every(values, func(value string) bool { return patternOf(value) == pattern })
}

func isProse(cell string) bool { return strings.Count(cell, " ") >= maxNameWords }

func patternOf(cell string) string {
	return digitRun.ReplaceAllLiteralString(letterRun.ReplaceAllLiteralString(cell, "a"), "0")
}

// standsOut reports whether a cell is written as a name would be, and as none of the values is.
func standsOut(cell string, values []string) bool {
	// With fewer values than these, they could agree by chance.
	const forSpaces, forLength, forRepeats = 3, 4, 8
	lacks := func(class func(rune) bool) bool {
		has := func(text string) bool { return strings.ContainsFunc(text, class) }
		return !has(cell) && every(values, has)
	}
	hasUnderscore := func(text string) bool { return strings.Contains(text, "_") }
	switch {
	case len(values) == 0 || slices.Contains(values, cell):
		return false
	case hasOtherCase(cell, values), hasUnderscore(cell) && !slices.ContainsFunc(values, hasUnderscore),
		lacks(unicode.IsDigit), len(values) > 1 && lacks(unicode.IsPunct), len(values) >= forSpaces && lacks(unicode.IsSpace):
		return true
	}
	length := utf8.RuneCountInString(values[0])
	hasLength := func(text string) bool { return utf8.RuneCountInString(text) == length }
	isUnique := func(value string) bool { return count(values, func(other string) bool { return other == value }) == 1 }
	return len(values) >= forLength && !hasLength(cell) && every(values, hasLength) ||
		len(values) >= forRepeats && count(values, isUnique) <= len(values)/(2*forRepeats) // a record would have one of the same few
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
