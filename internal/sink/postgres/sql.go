package postgres

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"source-sqs/internal/table"
)

// begin starts a transaction whose commit is durable, whatever the server's default. A stricter synchronous_commit is kept.
const begin = `BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

// A sqlType is how PostgreSQL stores a type of column.
type sqlType struct {
	name   string
	oid    uint32
	others []uint32 // the other types that an existing column may have
}

// typeOf gives a list the OIDs of its elements.
func typeOf(c table.Column) sqlType {
	t := elementTypeOf(c)
	if c.List {
		t.name += "[]"
	}
	return t
}

func elementTypeOf(c table.Column) sqlType {
	switch c.Type {
	case table.Integer:
		return sqlType{"bigint", pgtype.Int8OID, []uint32{pgtype.Int4OID, pgtype.Int2OID, pgtype.NumericOID}}
	case table.Double:
		return sqlType{"double precision", pgtype.Float8OID, []uint32{pgtype.Float4OID, pgtype.NumericOID}}
	case table.Decimal:
		return sqlType{fmt.Sprintf("numeric(%d,%d)", c.Precision, c.Scale), pgtype.NumericOID, nil}
	case table.Numeric:
		return sqlType{"numeric", pgtype.NumericOID, nil}
	case table.Date:
		return sqlType{"date", pgtype.DateOID, nil}
	case table.Boolean:
		return sqlType{"boolean", pgtype.BoolOID, nil}
	case table.Timestamp:
		return sqlType{"timestamptz", pgtype.TimestamptzOID, nil}
	case table.JSON:
		return sqlType{"jsonb", pgtype.JSONBOID, []uint32{pgtype.JSONOID}}
	default:
		return sqlType{"text", pgtype.TextOID, []uint32{pgtype.VarcharOID, pgtype.BPCharOID}}
	}
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// literal is a string constant, whatever standard_conforming_strings is.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

// list formats each column, and joins the results with commas. The format's arguments are the
// column's name and its type.
func list(fields []table.Column, format string) string {
	items := make([]string, len(fields))
	for i, field := range fields {
		items[i] = fmt.Sprintf(format, quote(field.Name), typeOf(field).name)
	}
	return strings.Join(items, ", ")
}

func createSQL(table name, fields []table.Column) string {
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s, PRIMARY KEY (_id))", table, list(fields, "%[1]s %[2]s"))
}

func copySQL(table name, fields []table.Column) string {
	return fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", table, list(fields, "%[1]s"))
}

// upsertSQL takes an array for each column.
func upsertSQL(t relation, types []storedType) string {
	values := make([]string, len(t.fields))
	for i, field := range t.fields {
		values[i] = types[i].assignable(field, unnestSQL(field, i+1))
	}
	return fmt.Sprintf("INSERT INTO %s AS stored (%s) SELECT %s\nON CONFLICT (%s) DO UPDATE SET %s\nWHERE %s",
		t.name, list(t.fields, "%[1]s"), strings.Join(values, ", "), t.layout.conflictTarget(),
		t.assignmentsSQL(), replacesSQL(t.place("stored"), t.place("excluded")))
}

func unnestSQL(field table.Column, parameter int) string {
	return fmt.Sprintf("unnest($%d::%s[])", parameter, typeOf(sentAs(field)).name)
}
