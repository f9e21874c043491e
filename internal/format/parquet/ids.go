package parquet

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"source-sqs/internal/table"
)

// The IDs of configured columns are in this range. Iceberg reserves the highest 32-bit numbers.
const (
	firstID = 1000
	idCount = 2_000_000_000
)

// fieldIDs returns an ID for each column, and for the element of each list, by [elementName].
//
// A folder has no schema that could count IDs out, so each follows from a name. Numbers by position would make a reader
// that matches IDs take one column for another, once a column is added. For the same reason, names that would share an
// ID all give it up.
func fieldIDs(configured []table.Column) map[string]int {
	ids := map[string]int{table.ID: 1, table.Queue: 2, table.Time: 3, table.Document: 4}
	var names []string
	for _, c := range configured {
		if names = append(names, c.Name); c.List {
			names = append(names, elementName(c))
		}
	}
	claims := map[int]int{}
	for round := 0; len(names) > 0; round++ {
		for _, name := range names {
			sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s", round, name))
			ids[name] = firstID + int(binary.BigEndian.Uint64(sum[:])%idCount)
			claims[ids[name]]++
		}
		var contested []string
		for _, name := range names {
			if claims[ids[name]] > 1 {
				contested = append(contested, name)
			}
		}
		names = contested
	}
	return ids
}

// elementName is the name of no column, since it has a control character.
func elementName(list table.Column) string { return list.Name + "\x00element" }
