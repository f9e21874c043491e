package icebergsink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"source-sqs/internal/iceberg/catalog"
	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/iceberg/snapshot"
	"source-sqs/internal/iceberg/storage"
	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

// checkCreate refuses a new table that no document could make right.
func (o columnOptions) checkCreate() error {
	switch {
	case o.infers:
		return nil
	case !o.keepsDocument && len(o.configured.Columns) == 0:
		return storage.Permanent(errors.New("keep_document and infer_columns are false, and there are no columns, so a new table would store no field: change one of those"))
	}
	_, err := o.define(nil)
	return err
}

// partitionWarnings names the columns of partition_by that a new table can get only from its first documents.
func (o columnOptions) partitionWarnings() (warnings []string) {
	fields := o.declared()
	for _, t := range o.partitionBy {
		if t.find(fields) < 0 {
			warnings = append(warnings, fmt.Sprintf("cannot create its table unless the first batch has the field %q, "+
				"since partition_by names no standard or configured column: %s", t.column, t.fix(fields)))
		}
	}
	return warnings
}

// A newTable has the declared columns, and of the inferred ones only those that partition it.
type newTable struct {
	catalog.Definition
	fields []table.Field
}

// define describes the table for the first records. Properties name no column yet, since a catalog may renumber them.
func (o columnOptions) define(records []*sink.Record) (newTable, error) {
	fields := o.declared()
	known := slices.Clone(fields)
	if o.infers && slices.ContainsFunc(o.partitionBy, func(t term) bool { return t.find(fields) < 0 }) {
		sample := inference().Sample(o.configured)
		for _, r := range records {
			sample.Add(r.Document)
		}
		inferred, _ := sample.Fields(nil)
		known = append(known, inferred...)
	}
	partitions := make([]iceberg.PartitionField, len(o.partitionBy))
	for n, t := range o.partitionBy {
		i := t.find(known)
		if i < 0 {
			return newTable{}, storage.Permanent(t.unknown(known))
		}
		if err := t.suits(known[i].Column); err != nil {
			return newTable{}, storage.Permanent(fmt.Errorf("partition_by %w", err))
		}
		if !slices.Contains(fields, known[i]) {
			fields = append(fields, known[i])
		}
		partitions[n] = iceberg.PartitionField{
			SourceIDs: []int{slices.Index(fields, known[i]) + 1}, FieldID: iceberg.PartitionDataIDStart + n,
			Name: t.fieldName(known[i].Column.Name, known), Transform: t.transform,
		}
	}
	return newTable{fields: fields, Definition: catalog.Definition{
		Schema: iceberg.NewSchema(0, newColumns(fields, 0)...), Spec: iceberg.NewPartitionSpec(partitions...),
		Properties: map[string]string{snapshot.CreatedByProperty: snapshot.OurVersion},
	}}, nil
}

// fieldName names a partition field as other engines do. Only an identity may have the name of a column.
func (t term) fieldName(column string, known []table.Field) string {
	if t.isIdentity() {
		return column
	}
	name := column + "_" + t.transform.String()
	for slices.ContainsFunc(known, func(f table.Field) bool { return strings.EqualFold(f.Column.Name, name) }) {
		name += "_"
	}
	return name
}

// newColumns numbers optional columns from lastID + 1 on, and then the elements of their lists.
func newColumns(fields []table.Field, lastID int) []iceberg.NestedField {
	columns, elementID := make([]iceberg.NestedField, len(fields)), lastID+len(fields)
	for i, f := range fields {
		columns[i] = iceberg.NestedField{ID: lastID + 1 + i, Name: f.Column.Name, Type: datafile.IcebergType(f.Column, func() int {
			elementID++
			return elementID
		})}
	}
	return columns
}

// create makes the table, unless another replica does so first.
func (d *destination) create(ctx context.Context, records []*sink.Record) (*catalog.Metadata, error) {
	defined, err := d.columns.define(records)
	if err != nil {
		return nil, err
	}
	created, err := d.table.Catalog().Create(ctx, defined.Definition)
	if errors.Is(err, catalog.ErrConflict) {
		return d.table.Load(ctx)
	} else if err != nil {
		return nil, err
	}
	d.Log.Info("Created the Iceberg table")
	properties, declared := map[string]string{}, len(d.columns.declared())
	for i, f := range defined.fields {
		column, _ := created.Schema.FindFieldByName(f.Column.Name)
		snapshot.RecordColumn(properties, column.ID, f, i >= declared)
	}
	return d.alter(ctx, func(*catalog.Metadata) (catalog.Update, error) { return catalog.Update{Properties: properties}, nil })
}
