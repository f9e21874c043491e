package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

// A relation is a table that exists and has passed its check.
type relation struct {
	name        name
	rowSecurity bool
	layout      layout
	shape
}

const describeTable = `SELECT relpersistence = 'u', relrowsecurity, relhastriggers,
	coalesce((SELECT string_agg(format('ALTER TABLE %s SET LOGGED', relid), '; ') FROM pg_partition_tree(c.oid) JOIN pg_class p ON p.oid = relid
		WHERE level > 0 AND isleaf AND p.relpersistence = 'u'), '')
FROM pg_class c WHERE oid = to_regclass($1)`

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
func inspect(ctx context.Context, conn *pgx.Conn, n name, options columnOptions, keyed bool) (relation, error) {
	layout, err := readLayout(ctx, conn, n)
	if err != nil {
		return relation{}, err
	}
	var unlogged, rowSecurity, triggers bool
	var logPartitions string
	if err := conn.QueryRow(ctx, describeTable, n.String()).Scan(&unlogged, &rowSecurity, &triggers, &logPartitions); err != nil {
		return relation{}, err
	}
	existing, err := readCatalog(ctx, conn, n)
	if err != nil {
		return relation{}, err
	}
	t := relation{name: n, rowSecurity: rowSecurity, layout: layout, shape: options.shapeOf(existing, keyed)}

	var problems, fixes []string
	report := func(problem, fix string) { problems, fixes = append(problems, problem), append(fixes, fix) }
	for _, field := range t.fields {
		if hasField(t.missing, field.Name) {
			continue
		}
		column, want := quote(field.Name), typeOf(field)
		stored, found := existing.find(field.Name)
		if !found {
			report("it has no column "+column, fmt.Sprintf("ADD COLUMN %s %s", column, want.name))
			continue
		}
		if !stored.suits(field) {
			fix, err := layout.retype(field.Name, want.name)
			if err != nil {
				return relation{}, err
			}
			report(fmt.Sprintf("%s is %s", column, stored.declared), fix)
		}
	}
	for _, other := range existing {
		_, recorded := other.field()
		mayBeAdopted := options.infers && !recorded && !strings.HasPrefix(other.name, "_")
		needsValue := other.required() && !triggers && !mayBeAdopted || other.name == table.Document && other.notNull
		if needsValue && !hasField(t.fields, other.name) {
			report("nothing fills "+quote(other.name), layout.allowNull(other.name))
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

	if options.infers {
		if err := checkOwner(ctx, conn, n); err != nil || len(t.missing) > 0 {
			return t, err
		}
	}
	// Planning checks the user's privileges, and runs no trigger.
	_, err = conn.PgConn().ExecParams(ctx, "EXPLAIN "+upsertSQL(t, existing.typesOf(t.fields)), make([][]byte, len(t.fields)), nil, nil, nil).Close()
	return t, err
}
