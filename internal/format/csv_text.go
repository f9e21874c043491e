package format

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// In a table of only text, no number or date tells a header from a record. This file has the signs that remain.

// maxNameWords is the most words that a column's name is expected to have.
const maxNameWords = 4

var csvUsualName = regexp.MustCompile(`(?i)^(?:.*[ _-])?(?:id|(?:first|last|sur|user|file)?name|title|description|type|kind|status|category|code|` +
	`key|value|field|label|tag|e-?mail|phone|address|street|city|town|state|region|country|company|department|team|role|owner|` +
	`user|customer|product|item|sku|colou?r|size|price|amount|qty|quantity|date|notes?|comments?|language)$`)

// hasUsualNames reports whether most of the cells, and at least two, are words that often name columns.
func hasUsualNames(cells []string) bool {
	usual := 0
	for _, cell := range cells {
		if csvUsualName.MatchString(cell) {
			usual++
		}
	}
	return usual > 1 && 2*usual > len(cells)
}

// isAllText reports whether nothing below the header, such as a number, shows that it is one.
func (l *csvLayout) isAllText() bool {
	kinds := make(columnKinds, l.rows[l.header].fields)
	for _, row := range l.rows[l.header+1:] {
		kinds.add(row.names)
	}
	return !kinds.anyHoldsValues() && !l.isAboveData(l.header)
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
	if slices.ContainsFunc(header.names, csvUsualName.MatchString) {
		return -1
	}
	for row := l.header + 1; row < len(l.rows); row++ {
		r := &l.rows[row]
		if !r.fits(header) || r.orderOf(header.names) != nil || slices.Equal(r.names, header.names) {
			continue
		}
		if len(r.names) > len(header.names) || row <= l.header+2 && areNames(r.names) && hasUsualNames(r.names) {
			return row
		}
		for i, cell := range r.names {
			if len(cell) > 1 && cell == header.names[i] {
				return row
			}
		}
	}
	return -1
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

// continues reports whether a row is more like the records than the header: it has a
// sentence, repeats a cell of theirs, or has their letter case where the header has another.
func continues(cells, header []string, records [][]string) bool {
	for i, cell := range cells {
		if strings.Count(cell, " ") >= maxNameWords || slices.ContainsFunc(records, func(record []string) bool {
			return record[i] == cell || record[i] != "" && caseOf(record[i]) == caseOf(cell) && caseOf(cell) != caseOf(header[i])
		}) {
			return true
		}
	}
	return false
}
