package destinations

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/config"
	"source-sqs/internal/schema"
	"source-sqs/internal/sink/partition"
	"source-sqs/internal/table"
)

const hiddenDeletes = "cannot be false with deleteWhen, since a delete would look like any other row: " + partition.ShowDeletes

func checkColumns(specs map[string]table.Spec, report func(field, text string)) {
	for _, m := range table.Check(specs) {
		if m.Field == "" {
			report(schema.Nested("columns", m.Column), m.Text)
		} else {
			report(schema.Nested("columns", m.Column, m.Field), m.Text)
		}
	}
}

// checkParquet checks the options that depend on the format, for a destination that can store Parquet.
func (t Target) checkParquet(report func(field, text string)) {
	t.checkKeepDocument(report)
	if t.Config.Format != config.FormatParquet {
		if len(t.Config.Columns) > 0 {
			report("columns", fmt.Sprintf("applies to the %s sink only with format parquet: set that, or remove it", t.Kind))
		}
		return
	}
	for _, option := range config.GivenOptions(t.Config) {
		switch {
		case !t.Accepts(option): // already reported
		case option == "gzip":
			report(option, "does not apply to format parquet, which is always compressed with zstd: remove it")
		case option == "roll_bytes":
			report(option, "does not apply to format parquet, which writes new files for each batch: use flush_bytes")
		case option == "roll_age":
			report(option, "does not apply to format parquet, which writes new files for each batch: use flush_age")
		}
	}
	checkColumns(t.Config.Columns, report)
	checkLetterCase(t.Config.Columns, report)
}

func checkLetterCase(specs map[string]table.Spec, report func(field, text string)) {
	byLowerCase := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		if other, taken := byLowerCase[strings.ToLower(name)]; taken {
			report(schema.Nested("columns", name), fmt.Sprintf("differs from %q only in letter case, which query engines ignore: rename it, and name the field with from", other))
		}
		byLowerCase[strings.ToLower(name)] = name
	}
}

func (t Target) checkKeepDocument(report func(field, text string)) {
	switch {
	case t.Config.KeepsDocument():
	case t.Config.Format != config.FormatParquet:
		report("keep_document", fmt.Sprintf("can be false for the %s sink only with format parquet: set that, or remove it", t.Kind))
	case len(t.Config.Columns) == 0:
		report("keep_document", "cannot be false without columns, since no field would be stored: add those that peek --print-columns prints, or remove it")
	case t.takesDeletes() && partition.HidesDeletes(t.Config):
		report("keep_document", hiddenDeletes)
	}
}

// CheckColumns returns the error for which the sink would reject a document, if it does not fit the columns.
func (t Target) CheckColumns(row table.Row) error {
	set, err := table.Compile(t.Config.Columns)
	if err != nil {
		return err
	}
	if !t.Config.KeepsDocument() {
		set = set.WithoutDocument()
	}
	values := make([]table.Value, len(set.All()))
	if t.Config.InfersColumns() {
		_, err = set.FillAll(row, values)
		return err
	}
	return set.Fill(row, values)
}

// WatchNulls returns nil if the sink has no configured columns, or rejects a document for a mistyped one.
func (t Target) WatchNulls(log logrus.FieldLogger) *table.NullWatch {
	set, err := table.Compile(t.Config.Columns)
	if err != nil || len(set.Columns) == 0 || !t.Config.KeepsDocument() {
		return nil
	}
	return set.WatchNulls(func(text string) { log.WithField("sink", t.Name).Warn(text) })
}
