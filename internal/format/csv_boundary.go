package format

import (
	"fmt"
	"slices"
	"strings"
)

// A tableBoundary finds where a second table starts below the first.
type tableBoundary struct {
	header     []string
	configured bool // csv.columns is set, so a row that may be a record is one

	records      [][]string  // the first ones, with long cells cut short
	kinds        columnKinds // of those
	doubleSpaced bool        // an empty row came before each of them

	afterEmpty bool
	second     int  // the line of the second table's header, or 0
	doubtful   bool // that line may as well be a record
}

// check says why a row belongs to another table, if it does.
func (b *tableBoundary) check(row *csvRow, line int) error {
	if b.second == 0 && (b.afterEmpty || len(b.records) < csvSampleRows) {
		b.examine(row.names()[:len(b.kinds)], row.used(), line)
	}
	switch {
	case b.second == 0:
		return nil
	case b.doubtful:
		return fmt.Errorf("may be in a second table, from line %d: put each table in its own file or, if there is only one, set csv.columns to the header's names", b.second)
	}
	return fmt.Errorf("is in what looks like a second table, from line %d: put each table in its own file, remove the empty row above that line, or set split to lines", b.second)
}

func (b *tableBoundary) examine(cells []string, used, line int) {
	switch {
	case !b.afterEmpty:
		b.addRecord(cells)
	case areNames(cells) && b.kinds.anyHoldsValues():
		b.second, b.doubtful = line, false
	case used == 1 && len(cells) > 1: // perhaps the second table's title
	case len(b.records) == 0 || b.doubleSpaced || !areNames(cells[:used]):
		b.addRecord(cells)
	case hasUsualNames(cells[:used]) && !slices.ContainsFunc(b.records, hasUsualNames):
		b.second, b.doubtful = line, false
	case used == len(cells) && !b.configured && !continues(cells, b.header, b.records):
		b.second, b.doubtful = line, true
	default:
		b.addRecord(cells)
	}
}

func (b *tableBoundary) addRecord(cells []string) {
	const keptBytes = 4 << 10 // of a record
	if len(b.records) < csvSampleRows {
		b.doubleSpaced = b.afterEmpty && (b.doubleSpaced || len(b.records) == 0)
		b.kinds.add(cells)
		for i, cell := range cells {
			if limit := 1 + keptBytes/len(cells); len(cell) > limit {
				cells[i] = strings.Clone(cell[:limit])
			}
		}
		b.records = append(b.records, cells)
	}
	b.afterEmpty = false
}
