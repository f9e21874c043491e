package snapshot

import (
	"strconv"

	"source-sqs/internal/iceberg/catalog"
)

// JSONProperty names the property of a table that is "true" if a column's strings are JSON.
func JSONProperty(fieldID int) string { return "source-sqs.json." + strconv.Itoa(fieldID) }

// HoldsJSON reports whether a column's strings are JSON.
func HoldsJSON(m *catalog.Metadata, fieldID int) bool {
	return m.Properties[JSONProperty(fieldID)] == "true"
}
