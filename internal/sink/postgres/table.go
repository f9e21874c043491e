package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"source-sqs/internal/sink"
	"source-sqs/internal/sink/columns"
)

// A table is one that exists and has passed its check.
type table struct {
	upsert, copy, selectAll string
	rowSecurity             bool
}

// canCopy reports whether COPY can write to the table in this transaction. It does not work under row security, and
// it would misread the bytes of a column whose type is different or has changed. Describing a query locks the types.
func (t table) canCopy(ctx context.Context, conn *pgx.Conn, fields []columns.Column) (bool, error) {
	if t.rowSecurity {
		return false, nil
	}
	query, err := conn.PgConn().Prepare(ctx, "", t.selectAll, nil)
	if err != nil {
		return false, err
	}
	return slices.EqualFunc(query.Fields, fields, func(got pgconn.FieldDescription, want columns.Column) bool {
		return got.DataTypeOID == typeOf(want).oid
	}), nil
}

const (
	describeTable = `SELECT relpersistence = 'u', relrowsecurity, relhastriggers,
	EXISTS (SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
		WHERE indrelid = c.oid AND attname = '_id' AND indnkeyatts = 1 AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL)
FROM pg_class c WHERE oid = to_regclass($1)`

	describeColumns = `SELECT attname::text, format_type(atttypid, atttypmod), coalesce(nullif(typbasetype, 0), atttypid),
	coalesce(information_schema._pg_numeric_scale(atttypid, atttypmod), 1000),
	coalesce(information_schema._pg_datetime_precision(atttypid, atttypmod), 6) < 6, attnotnull AND NOT atthasdef AND attidentity = ''
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`
)

// An existingColumn is a row of describeColumns.
type existingColumn struct {
	Name, Type string
	OID        uint32
	Scale      int  // of a numeric; larger than any column's if it has no limit
	RoundsTime bool // it is a time with less than microseconds
	Required   bool // it is NOT NULL, and has no default
}

func exists(ctx context.Context, conn *pgx.Conn, n name) (found bool, err error) {
	err = conn.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", n.String()).Scan(&found)
	return found, err
}

// checkCreate finds what would keep a table from being created.
func checkCreate(ctx context.Context, conn *pgx.Conn, n name, fields []columns.Column) error {
	var allowed *bool
	err := conn.QueryRow(ctx, `SELECT (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace
WHERE nspname = coalesce(nullif($1, ''), current_schema()))`, n.schema).Scan(&allowed)
	switch {
	case err != nil:
		return err
	case allowed == nil && n.schema == "":
		return sink.Permanent(fmt.Errorf("the search path has no schema for the table %s: write table=SCHEMA.NAME", n))
	case allowed == nil:
		return sink.Permanent(fmt.Errorf("the schema of the table %s does not exist: run CREATE SCHEMA %s", n, quote(n.schema)))
	case !*allowed:
		return sink.Permanent(fmt.Errorf("the table %s does not exist, and the user may not create it: grant CREATE on its schema, or run %s", n, createSQL(n, fields)))
	}
	return nil
}

// create holds a lock, since IF NOT EXISTS still fails when two replicas create a table at once.
func create(ctx context.Context, conn *pgx.Conn, n name, fields []columns.Column) error {
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtext('source-sqs'), hashtext($1))", n.table); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, createSQL(n, fields))
		return err
	})
}

// inspect checks an existing table. If it does not suit, the error has the statement that fixes it.
func inspect(ctx context.Context, conn *pgx.Conn, n name, fields []columns.Column) (table, error) {
	var unlogged, rowSecurity, triggers, uniqueID bool
	if err := conn.QueryRow(ctx, describeTable, n.String()).Scan(&unlogged, &rowSecurity, &triggers, &uniqueID); err != nil {
		return table{}, err
	}
	rows, _ := conn.Query(ctx, describeColumns, n.String()) // CollectRows returns the error
	existing, err := pgx.CollectRows(rows, pgx.RowToStructByPos[existingColumn])
	if err != nil {
		return table{}, err
	}

	var problems, fixes []string
	report := func(problem, fix string) { problems, fixes = append(problems, problem), append(fixes, fix) }
	for _, field := range fields {
		column, want := quote(field.Name), typeOf(field)
		i := slices.IndexFunc(existing, func(c existingColumn) bool { return c.Name == field.Name })
		if i < 0 {
			report("it has no column "+column, fmt.Sprintf("ADD COLUMN %s %s", column, want.name))
			continue
		}
		got := existing[i]
		// With a rounded _time, an older document could tie with a newer one and replace it.
		if field.Name == columns.Time && got.RoundsTime || got.OID != want.oid && !slices.Contains(want.others, got.OID) || got.Scale < field.Scale {
			report(fmt.Sprintf("%s is %s", column, got.Type), fmt.Sprintf("ALTER COLUMN %[1]s TYPE %[2]s USING %[1]s::%[2]s", column, want.name))
		}
		existing = slices.Delete(existing, i, i+1)
	}
	for _, other := range existing {
		if other.Required && !triggers {
			report("nothing fills "+quote(other.Name), fmt.Sprintf("ALTER COLUMN %s DROP NOT NULL", quote(other.Name)))
		}
	}
	if !uniqueID {
		report(`"_id" is not unique`, `ADD UNIQUE ("_id")`)
	}
	if unlogged {
		report("it is unlogged, so a crash would empty it", "SET LOGGED")
	}
	if len(problems) > 0 {
		return table{}, sink.Permanent(fmt.Errorf("the table %s cannot be used: %s. To fix it, run ALTER TABLE %[1]s %[3]s",
			n, strings.Join(problems, "; "), strings.Join(fixes, ", ")))
	}

	t := table{upsert: upsertSQL(n, fields), copy: copySQL(n, fields), selectAll: selectSQL(n, fields), rowSecurity: rowSecurity}
	// Planning checks the user's privileges, and runs no trigger.
	_, err = conn.PgConn().ExecParams(ctx, "EXPLAIN "+t.upsert, make([][]byte, len(fields)), nil, nil, nil).Close()
	return t, err
}
