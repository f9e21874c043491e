package format

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// A tableBoundary finds where a second table starts below the first.
type tableBoundary struct {
	header     []string
	isName     map[string]bool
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
	} else if b.second == 0 && b.mayBeJoinedHeader(row) && b.isJoinedHeader(row.names()[:len(b.kinds)]) {
		b.second, b.doubtful = line, true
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
	case !b.afterEmpty && b.isJoinedHeader(cells):
		b.second, b.doubtful = line, true
	case !b.afterEmpty:
		b.addRecord(cells)
	case areNames(cells) && b.kinds.anyHoldsValues():
		b.second, b.doubtful = line, false
	case used == 1 && len(cells) > 1: // perhaps the second table's title
	case len(b.records) == 0 || b.doubleSpaced || !areNames(cells[:used]):
		b.addRecord(cells)
	case hasUsualNames(cells[:used]) && !slices.ContainsFunc(b.records, hasUsualNames):
		b.second, b.doubtful = line, false
	case !b.configured && !continues(cells[:used], b.header, b.records):
		b.second, b.doubtful = line, true
	default:
		b.addRecord(cells)
	}
}

// mayBeJoinedHeader rules out nearly every record at little cost.
func (b *tableBoundary) mayBeJoinedHeader(row *csvRow) bool {
	likely := 0
	for i, cell := range row.cells[:len(b.header)] {
		if cell = bytes.TrimSpace(cell); len(cell) == 0 || cell[0] < 'A' || 2*(i-likely) >= len(b.header) {
			return false
		}
		if b.isName[string(cell)] || endsInUsualWord(cell) {
			likely++
		}
	}
	return 2*likely > len(b.header)
}

// isJoinedHeader reports whether a row with no empty one above it is the header of another file, with other columns.
// Every row is tested, so it takes familiar names, and not only an odd spelling.
func (b *tableBoundary) isJoinedHeader(cells []string) bool {
	if b.configured || len(b.records) == 0 || !areNames(cells) {
		return false
	}
	isKept := func(cell string) bool { return b.isName[cell] }
	isLikely := func(cell string) bool { return isKept(cell) || endsInUsualWord([]byte(cell)) }
	looksLikeHeader := func(record []string) bool { return most(record, isLikely) }
	return looksLikeHeader(cells) && !slices.ContainsFunc(b.records, looksLikeHeader) &&
		(most(cells, isKept) || b.kinds.anyHoldsValues() || most(cells, isPlainName) && anyColumn(cells, b.records, hasOtherCase))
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
