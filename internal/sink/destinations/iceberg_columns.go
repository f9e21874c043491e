package destinations

import (
	"maps"
	"slices"
	"strings"

	"source-sqs/internal/schema"
	icebergsink "source-sqs/internal/sink/iceberg"
	"source-sqs/internal/sink/partition"
)

// checkIcebergColumns reports the mistakes that show without the table. Its check at startup finds the others.
func checkIcebergColumns(t Target, report func(field, text string)) {
	checkColumns(t.Config.Columns, report)
	checkLetterCase(t.Config.Columns, report)
	for _, name := range slices.Sorted(maps.Keys(t.Config.Columns)) {
		if slices.Contains(icebergsink.ReservedNames(), strings.ToLower(name)) {
			report(schema.Nested("columns", name), "is a metadata column of Iceberg: choose another name, and name the field with from")
		}
	}
	if err := icebergsink.CheckPartitionBy(t.Config); err != nil {
		report("partition_by", err.Error())
	}
	if t.takesDeletes() && partition.HidesDeletes(t.Config) {
		report("keep_document", hiddenDeletes)
	}
}
