package icebergsink

import (
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/config"
	"source-sqs/internal/sink/partition"
	"source-sqs/internal/table"
)

// maxKeyBytes bounds what the name of a field adds to every metadata file.
const maxKeyBytes = 1024

// columnOptions are what the configuration says about a table's columns.
type columnOptions struct {
	configured    *table.Set
	infers        bool
	keepsDocument bool
	showsDeletes  bool // a configured column tells a delete from another row
	partitionBy   []term
}

func newColumnOptions(c config.Sink) (o columnOptions, err error) {
	o = columnOptions{infers: c.InfersColumns(), keepsDocument: c.KeepsDocument()}
	c.KeepDocument = new(false)
	o.showsDeletes = !partition.HidesDeletes(c)
	if o.partitionBy, err = parsePartitionBy(c.PartitionBy); err != nil {
		return o, fmt.Errorf("partition_by %w", err)
	}
	o.configured, err = table.Compile(c.Columns)
	return o, err
}

// ReservedNames returns the names of the columns that Iceberg's readers add to a table.
func ReservedNames() []string {
	return strings.Fields("_file _pos _spec_id _partition _deleted _row_id _last_updated_sequence_number _change_type _change_ordinal _commit_snapshot_id")
}

// inference keeps inferred columns from the names that a partition field of _time has, or could be given later.
func inference() table.Inference {
	reserved := append(ReservedNames(), "_time_hour", "_time_day", "_time_month", "_time_year")
	return table.Inference{Numbers: table.Double, Reserved: reserved, MaxKeyBytes: maxKeyBytes}
}

// declared returns the standard and configured columns of a new table.
func (o columnOptions) declared() (fields []table.Field) {
	for _, column := range o.configured.All() {
		if column.Name != table.Document || o.keepsDocument {
			fields = append(fields, table.Field{Column: column})
		}
	}
	return fields
}

// CheckPartitionBy returns the mistake in partition_by that shows without the table, worded to follow the option's name.
func CheckPartitionBy(c config.Sink) error {
	terms, err := parsePartitionBy(c.PartitionBy)
	if err != nil {
		return err
	}
	o := columnOptions{keepsDocument: true}
	if o.configured, err = table.Compile(c.Columns); err != nil {
		o.configured = new(table.Set) // another check reports those
	}
	fields := o.declared()
	for _, t := range terms {
		if i := t.find(fields); i >= 0 {
			if err := t.suits(fields[i].Column); err != nil {
				return err
			}
		}
	}
	return nil
}

func hasName(columns []table.Column, name string) bool {
	return slices.ContainsFunc(columns, func(c table.Column) bool { return strings.EqualFold(c.Name, name) })
}
