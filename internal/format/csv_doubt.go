package format

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"source-sqs/internal/fieldname"
)

// maxCaptionRows is how many lines as wide as the table are suspected of being its title.
const maxCaptionRows = 6

var (
	csvWord        = regexp.MustCompile(`^[\pL_#][^@]*$`)
	csvPlaceholder = regexp.MustCompile(`^(?i:#?n/?a|nan|null|nil|none|unknown|tbd)$`)

	errSingleQuotes = errors.New("has its fields in single quotes: write the file with double quotes, or set split to lines")
)

func isName(cell string) bool {
	return csvWord.MatchString(cell) && !isValue(cell) && !csvPlaceholder.MatchString(cell)
}

// isHandle is true of text such as ann@host or @ann.
func isHandle(cell string) bool { return strings.Contains(cell, "@") && !strings.Contains(cell, " ") }

// areNames reports whether the cells could be a header of several columns.
func areNames(cells []string) bool {
	return len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool { return !isName(cell) }) &&
		len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}

// columnKinds counts, for each column, the cells that are values such as numbers, dates or addresses, and the other text.
type columnKinds []struct{ values, texts int }

func (k columnKinds) add(cells []string) {
	for i, cell := range cells[:min(len(cells), len(k))] {
		switch {
		case isValue(cell) || isHandle(cell):
			k[i].values++
		case cell != "" && !csvPlaceholder.MatchString(cell):
			k[i].texts++
		}
	}
}

func (k columnKinds) holdsValues(column int) bool {
	return k[column].values > 0 && k[column].texts == 0
}

func (k columnKinds) anyHoldsValues() bool {
	for column := range k {
		if k.holdsValues(column) {
			return true
		}
	}
	return false
}

// orderOf returns the columns in the row's order, if the row is their names.
func (r *sampledRow) orderOf(columns []string) (ordered []string) {
	if len(r.names) != len(columns) {
		return nil
	}
	index, used := indexColumns(columns), map[string]bool{}
	for _, name := range r.names {
		column, found := index.find(name)
		if !found || used[column] {
			return nil
		}
		ordered, used[column] = append(ordered, column), true
	}
	return ordered
}

// A columnIndex finds a column by its name or, failing that, the first that has it in another letter case.
type columnIndex struct{ exact, folded map[string]string }

func indexColumns(columns []string) columnIndex {
	index := columnIndex{make(map[string]string, len(columns)), make(map[string]string, len(columns))}
	for _, column := range slices.Backward(columns) {
		index.exact[column], index.folded[fieldname.Fold(column)] = column, column
	}
	return index
}

func (c columnIndex) find(name string) (column string, found bool) {
	if column, found = c.exact[name]; !found {
		column, found = c.folded[fieldname.Fold(name)]
	}
	return column, found
}

// checkHeaderless says why the columns cannot be given to a file that has no header with their names, if they cannot.
// Another header would become a record, and a masked column would get a name that no mask covers.
func (l *csvLayout) checkHeaderless(columns []string, masked func(name string) bool) error {
	const advice = "csv.columns applies to every object of the binding, so correct it, or read this file without it"
	header, index := l.findHeader(), indexColumns(columns)
	for row, r := range l.rows[:min(len(l.rows), header+maxCaptionRows)] {
		isData := l.isData(row)
		if row > header && !l.isAboveData(row) && !isData {
			continue
		}
		below := make(columnKinds, len(r.names))
		for _, record := range l.rows[row+1:] {
			below.add(record.names)
		}
		for i, name := range r.names {
			if masked != nil && masked(name) && (!isData || below.holdsValues(i)) {
				return fmt.Errorf("line %d looks like a header with a masked name in column %d, which csv.columns would rename: %s", r.line, i+1, advice)
			}
		}
		if isData {
			break
		}
		if row < header || r.filled() <= 1 {
			continue
		}
		for i, name := range r.names {
			recurs := func(record sampledRow) bool { return i < len(record.names) && record.names[i] == name }
			if _, isColumn := index.find(name); isColumn && !slices.ContainsFunc(l.rows[row+1:], recurs) {
				return fmt.Errorf("line %d is a header with only some of the names in csv.columns: %s", r.line, advice)
			}
		}
	}
	return nil
}

func (r *sampledRow) isSingleQuoted() bool {
	return len(r.names) > 0 && !slices.ContainsFunc(r.names, func(name string) bool {
		return len(name) < 2 || name[0] != '\'' || name[len(name)-1] != '\''
	})
}

// couldReplace reports whether a later row has other names for the columns of the first.
func (l *csvLayout) couldReplace(first, row int) bool {
	return row+1 < len(l.rows) && areNames(l.rows[row].names) && l.rows[row].fits(&l.rows[first]) && l.rows[row].orderOf(l.rows[first].names) == nil
}

// startsValues reports whether a row has names, and some column has only values below it and none since the first row.
func (l *csvLayout) startsValues(first, row int) bool {
	if !l.couldReplace(first, row) {
		return false
	}
	width := len(l.rows[row].names)
	above, below := make(columnKinds, width), make(columnKinds, width)
	for _, r := range l.rows[first+1 : row] {
		above.add(r.names)
	}
	for _, r := range l.rows[row+1:] {
		if below.add(r.names); r.emptyBelow {
			break
		}
	}
	for column := range width {
		if above[column].values == 0 && below.holdsValues(column) {
			return true
		}
	}
	return false
}

// isSetApart reports whether an empty row follows this one, in a file that does not have one after every row.
func (l *csvLayout) isSetApart(row int) bool {
	return l.rows[row].emptyBelow && (row+3 >= len(l.rows) || !l.rows[row+1].emptyBelow || !l.rows[row+2].emptyBelow)
}

// isCaption reports whether a row is plainly a title, although it is as wide as the header below it.
func (l *csvLayout) isCaption(row int) bool {
	next := row + 1
	if !l.couldReplace(row, next) || l.isData(row) {
		return false
	}
	title, header := &l.rows[row], &l.rows[next]
	if l.isSetApart(row) && l.startsValues(row, next) {
		return true
	}
	isShort := title.filled() == 2 && len(header.names) > 2 && title.names[0] != ""
	hasBetterNames := hasKnownNames(header.names) && totalFamiliarity(header.names) > totalFamiliarity(title.names)
	if !title.emptyBelow || header.emptyBelow {
		return isShort && hasBetterNames
	}
	if hasKnownNames(title.names) {
		return isShort && hasBetterNames
	}
	return isShort || hasBetterNames && most(header.names, isPlainName) || title.filled() == 2 && hasTitleWords(*title)
}

func hasTitleWords(r sampledRow) bool {
	return slices.ContainsFunc(r.names, func(cell string) bool { return titleWord.MatchString(cell) || titleDetail.MatchString(cell) })
}

// rivalAbove returns a row that would be skipped as a title but may be the header or data, or else -1.
func (l *csvLayout) rivalAbove() int {
	names := l.rows[l.header].names
	isPlain := hasKnownNames(names) || !l.isAllText()
	padded := 0
	for row := l.header - 1; row >= 0 && !l.isSetApart(row); row-- {
		r := &l.rows[row]
		if r.fields < 2 || l.isCaption(row) {
			continue
		}
		padded++
		mayBeHeader := r.fields == 2 && len(names) == 2 && slices.ContainsFunc(r.names, isPlainName) // with an unnamed column
		mayBeRecords := padded > 1 && !slices.ContainsFunc(l.rows[:l.header], hasTitleWords)
		if r.filled() > 1 || l.isData(row) || !isPlain && (mayBeHeader || mayBeRecords) {
			return row
		}
	}
	return -1
}

// rivalBelow returns a row that would be a record but may be the header, or else -1.
func (l *csvLayout) rivalBelow() int {
	next := l.header + 1
	if l.couldReplace(l.header, next) && l.rows[l.header].emptyBelow && (l.header == 0 || !l.rows[l.header-1].emptyBelow) &&
		!slices.ContainsFunc(l.rows[next:len(l.rows)-1], func(r sampledRow) bool { return r.emptyBelow }) {
		return next
	}
	for row := next; row < min(len(l.rows), next+maxCaptionRows); row++ {
		if names := l.rows[row].names; len(names) == 0 || isValue(names[0]) {
			break
		}
		if (row <= next+1 || l.rows[row-1].emptyBelow) && l.startsValues(l.header, row) {
			return row
		}
	}
	return -1
}
