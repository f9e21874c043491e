package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

// A relation is one that exists and has passed its check.
type relation struct {
	name        name
	rowSecurity bool
	layout      layout
}

const (
	describeTable = `SELECT relpersistence = 'u', relrowsecurity, relhastriggers,
	coalesce((SELECT string_agg(format('ALTER TABLE %s SET LOGGED', relid), '; ') FROM pg_partition_tree(c.oid) JOIN pg_class p ON p.oid = relid
		WHERE level > 0 AND isleaf AND p.relpersistence = 'u'), '')
FROM pg_class c WHERE oid = to_regclass($1)`

	describeColumns = `SELECT attname::text, format_type(atttypid, atttypmod), attnotnull AND NOT atthasdef AND attidentity = ''
FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`
)

// An existingColumn is a row of describeColumns.
type existingColumn struct {
	Name, Type string
	Required   bool // it is NOT NULL, and has no default
}

// suits reports whether a field may be stored in a column. Where only some values fit, each is checked as it is written.
func (t storedType) suits(field table.Column) bool {
	// With a rounded _time, an older document could tie with a newer one and replace it.
	if field.Name == table.Time || field.Type == table.Decimal {
		return t.keepsAll(field)
	}
	want := typeOf(field)
	return t.oid == want.oid || slices.Contains(want.others, t.oid)
}

func exists(ctx context.Context, conn *pgx.Conn, n name) (found bool, err error) {
	err = conn.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", n.String()).Scan(&found)
	return found, err
}

// checkCreate finds what would keep a table from being created.
func checkCreate(ctx context.Context, conn *pgx.Conn, n name, statement string) error {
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
		return sink.Permanent(fmt.Errorf("the table %s does not exist, and the user may not create it: grant CREATE on its schema, or run %s", n, statement))
	}
	return nil
}

// create holds a lock, since IF NOT EXISTS still fails when two replicas create a table at once.
func create(ctx context.Context, conn *pgx.Conn, n name, fields []table.Column) error {
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtext('source-sqs'), hashtext($1))", n.table); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, createSQL(n, fields))
		return err
	})
}

// inspect checks an existing table. If it does not suit, the error has the statement that fixes it.
func inspect(ctx context.Context, conn *pgx.Conn, n name, fields []table.Column) (relation, error) {
	layout, err := readLayout(ctx, conn, n)
	if err != nil {
		return relation{}, err
	}
	var unlogged, rowSecurity, triggers bool
	var logPartitions string
	if err := conn.QueryRow(ctx, describeTable, n.String()).Scan(&unlogged, &rowSecurity, &triggers, &logPartitions); err != nil {
		return relation{}, err
	}
	rows, _ := conn.Query(ctx, describeColumns, n.String()) // CollectRows returns the error
	existing, err := pgx.CollectRows(rows, pgx.RowToStructByPos[existingColumn])
	if err != nil {
		return relation{}, err
	}

	present := slices.DeleteFunc(slices.Clone(fields), func(field table.Column) bool {
		return !slices.ContainsFunc(existing, func(c existingColumn) bool { return c.Name == field.Name })
	})
	types, err := describeTypes(ctx, conn, n, present)
	if err != nil {
		return relation{}, err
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
		if !types[slices.Index(present, field)].suits(field) {
			fix, err := layout.retype(field.Name, want.name)
			if err != nil {
				return relation{}, err
			}
			report(fmt.Sprintf("%s is %s", column, existing[i].Type), fix)
		}
		existing = slices.Delete(existing, i, i+1)
	}
	for _, other := range existing {
		if other.Required && !triggers {
			report("nothing fills "+quote(other.Name), layout.allowNull(other.Name))
		}
	}
	for _, constraint := range layout.deferrable {
		report(quote(constraint)+" is deferrable", "DROP CONSTRAINT "+quote(constraint))
	}
	if !layout.uniqueID && !layout.uniqueIDAndTime {
		report(`"_id" is not unique`, "ADD UNIQUE ("+layout.conflictTarget()+")")
	}
	if unlogged {
		report("it is unlogged, so a crash would empty it", "SET LOGGED")
	}
	if len(problems) > 0 {
		return relation{}, sink.Permanent(fmt.Errorf("the table %s cannot be used: %s. To fix it, run ALTER TABLE %[1]s %[3]s",
			n, strings.Join(problems, "; "), strings.Join(fixes, ", ")))
	}

	if logPartitions != "" {
		return relation{}, sink.Permanent(fmt.Errorf("the table %s has unlogged partitions, which a crash would empty. To fix it, run %s", n, logPartitions))
	}

	t := relation{name: n, rowSecurity: rowSecurity, layout: layout}
	// Planning checks the user's privileges, and runs no trigger.
	_, err = conn.PgConn().ExecParams(ctx, "EXPLAIN "+upsertSQL(t, fields, types), make([][]byte, len(fields)), nil, nil, nil).Close()
	return t, err
}
