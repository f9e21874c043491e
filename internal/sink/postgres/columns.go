package postgres

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"source-sqs/internal/config"
	"source-sqs/internal/table"
)

// MetaColumn holds what orders the changes to a key, in a table that has no _document.
const MetaColumn = "_meta"

// SystemColumns returns the names that PostgreSQL keeps for itself in every table.
func SystemColumns() []string { return []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"} }

// columnOptions are what the configuration says about the columns of every table.
type columnOptions struct {
	configured    *table.Set
	infers        bool
	keepsDocument bool
}

func newColumnOptions(c config.Sink) (columnOptions, error) {
	set, err := table.Compile(c.Columns)
	if err == nil && !c.KeepsDocument() {
		set = set.WithoutDocument()
	}
	return columnOptions{configured: set, infers: c.InfersColumns(), keepsDocument: c.KeepsDocument()}, err
}

// A shape is the columns of one table that are written.
type shape struct {
	columnOptions
	set      *table.Set     // the configured columns and the inferred ones
	fields   []table.Column // all those of the set, and then _meta if it is written
	inferred []table.Field
	missing  []table.Column // are in fields, and are added before the first write, as infer_columns allows
	cleared  []string       // were once written, so an upsert must not leave an older value in them

	awaitingArrays []string // hold arrays, and take no field yet

	writesMeta           bool
	hasDocument, hasMeta bool // whether or not they are written
}

// shapeOf returns what is written to a table. A table that is yet to be created has no columns.
func (o columnOptions) shapeOf(existing catalog, keyed bool) shape {
	s := shape{columnOptions: o, hasDocument: existing.hasJSON(table.Document), hasMeta: existing.hasJSON(MetaColumn)}
	s.inferred, s.cleared = o.sortColumns(existing)
	s.awaitingArrays = o.unusedArrayColumns(existing)
	s.set = o.configured.With(s.inferred).WithArrayColumns(s.awaitingArrays)
	s.fields = s.set.All()
	if s.writesMeta = !o.keepsDocument && (keyed || s.hasMeta); s.writesMeta {
		s.fields = append(s.fields, table.Column{Name: MetaColumn, Type: table.JSON})
	}
	for _, field := range s.fields {
		if _, found := existing.find(field.Name); !found && o.infers && (field.Name == MetaColumn || hasField(o.configured.Columns, field.Name)) {
			s.missing = append(s.missing, field)
		}
	}
	return s
}

func (c catalog) hasJSON(name string) bool {
	column, _ := c.find(name)
	return !column.list && (column.oid == pgtype.JSONBOID || column.oid == pgtype.JSONOID)
}

// sortColumns finds the columns that take an inferred field, and those that this configuration has stopped writing.
func (o columnOptions) sortColumns(existing catalog) (inferred []table.Field, cleared []string) {
	for _, column := range existing {
		key, recorded := column.field()
		switch {
		case column.generated || hasField(o.configured.Columns, column.name):
		case recorded && o.infers && (!o.configured.Takes(key) || column.rejectsNothing()):
			inferred = append(inferred, table.Field{Key: key, Column: column.inferredType()})
		case !column.notNull && (recorded || column.name == table.Document && !o.keepsDocument):
			cleared = append(cleared, column.name)
		}
	}
	return inferred, cleared
}

func hasField(fields []table.Column, name string) bool {
	return slices.ContainsFunc(fields, func(field table.Column) bool { return field.Name == name })
}

// ordersChanges reports whether the rows that are written have a _meta.
func (s shape) ordersChanges() bool { return s.keepsDocument || s.writesMeta }

// metaSQL is the _meta of a row. A table has both columns if keep_document was changed.
func (s shape) metaSQL(alias string) string {
	inDocument, inColumn := "NULL", "NULL"
	if s.hasDocument {
		inDocument = alias + "._document::jsonb->'_meta'"
	}
	if s.hasMeta {
		inColumn = alias + "._meta::jsonb"
	}
	return "coalesce(" + inDocument + ", " + inColumn + ")::jsonb"
}

// assignmentsSQL is the SET clause of an upsert.
func (s shape) assignmentsSQL() string {
	assignments := []string{list(s.fields[1:], "%[1]s = excluded.%[1]s")}
	for _, column := range s.cleared {
		assignments = append(assignments, quote(column)+" = NULL")
	}
	return strings.Join(assignments, ", ")
}
