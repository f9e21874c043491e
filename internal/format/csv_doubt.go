package format

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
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
	for _, name := range r.names {
		i := slices.Index(columns, name)
		if i < 0 {
			i = indexFold(columns, name)
		}
		if i < 0 || slices.Contains(ordered, columns[i]) {
			return nil
		}
		ordered = append(ordered, columns[i])
	}
	return ordered
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// namesFor returns the configured columns in the order of this header.
func (r *sampledRow) namesFor(columns []string) ([]string, error) {
	if ordered := r.orderOf(columns); ordered != nil {
		return ordered, nil
	}
	for i, name := range r.names {
		if at := indexFold(columns, name); at >= 0 && indexFold(r.names, name) == i && (i >= len(columns) || !strings.EqualFold(name, columns[i])) {
			return nil, fmt.Errorf("has in column %d the name that csv.columns gives to column %d: put csv.columns in the header's order", i+1, at+1)
		}
	}
	return columns, nil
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
	return l.startsValues(row, row+1) && l.isSetApart(row) && !l.isData(row)
}

// rivalAbove returns a row that would be skipped as a title but may be the header or data, or else -1.
func (l *csvLayout) rivalAbove() int {
	padded := 0
	for row := l.header - 1; row >= 0 && !l.isSetApart(row); row-- {
		if l.rows[row].fields > 1 {
			padded++
		}
		if l.rows[row].filled() > 1 || padded > 1 || l.rows[row].fields > 1 && l.isData(row) {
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
