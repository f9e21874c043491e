package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

// A layout is how an existing table is keyed and partitioned.
type layout struct {
	resolved name // with the schema in which the search path found it

	uniqueID, uniqueIDAndTime bool
	partitionedBy             []string // at any level; an expression is the empty string
	primaryKey                string   // the constraint's name
	primaryColumns            []string
	withDefaults              []string // columns
	deferrable                []string // constraints on _id that ON CONFLICT refuses to work beside
}

const describeLayout = `WITH keys AS (
	SELECT indisprimary, indexrelid, indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL AS usable,
		ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1]) ORDER BY attname) AS columns
	FROM pg_index WHERE indrelid = to_regclass($1) AND indisunique)
SELECT nspname::text, relkind IN ('r', 'p'),
	EXISTS (SELECT FROM keys WHERE usable AND columns = '{_id}'), EXISTS (SELECT FROM keys WHERE usable AND columns = '{_id,_time}'),
	ARRAY(SELECT coalesce(attname::text, '') FROM pg_partition_tree(c.oid) JOIN pg_partitioned_table ON partrelid = relid
		CROSS JOIN unnest(partattrs::int2[]) AS part (number) LEFT JOIN pg_attribute ON attrelid = relid AND attnum = number),
	coalesce((SELECT conname::text FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'), ''),
	coalesce((SELECT columns FROM keys WHERE indisprimary), '{}'),
	ARRAY(SELECT conname::text FROM pg_constraint JOIN keys ON indexrelid = conindid
		WHERE conrelid = c.oid AND condeferrable AND contype <> 'f' AND columns IN ('{_id}', CASE WHEN relkind = 'p' THEN '{_id,_time}'::text[] END)),
	ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND atthasdef)
FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace WHERE c.oid = to_regclass($1)`

// readLayout refuses a table that no ALTER TABLE could give a unique key.
func readLayout(ctx context.Context, conn *pgx.Conn, n name) (layout, error) {
	l, isTable := layout{resolved: n}, false
	err := conn.QueryRow(ctx, describeLayout, n.String()).Scan(
		&l.resolved.schema, &isTable, &l.uniqueID, &l.uniqueIDAndTime, &l.partitionedBy, &l.primaryKey, &l.primaryColumns, &l.deferrable, &l.withDefaults)
	switch {
	case err != nil:
		return l, err
	case !isTable:
		return l, sink.Permanent(fmt.Errorf("%s is a view or another object, and not a table: name a table with table=NAME", n))
	case slices.ContainsFunc(l.partitionedBy, func(column string) bool { return column != table.ID && column != table.Time }):
		return l, sink.Permanent(fmt.Errorf(`the table %s cannot be used: its partitions keep "_id" from being unique. `+
			`Use a table that is partitioned by the column "_id", by the column "_time", or not at all`, n))
	}
	return l, nil
}

// conflictTarget is the columns by which a row is known to be stored already. A redelivery has the same _time.
func (l layout) conflictTarget() string {
	if !l.uniqueID && (l.uniqueIDAndTime || slices.Contains(l.partitionedBy, table.Time)) {
		return `"_id", "_time"`
	}
	return `"_id"`
}

// checkKeyed refuses a table in which each change to a key would be a row of its own.
func (l layout) checkKeyed() error {
	switch {
	case slices.Contains(l.partitionedBy, table.Time):
		return sink.Permanent(fmt.Errorf(`the table %s is partitioned by "_time", so it cannot keep one row for each key: `+
			`remove key, or use a table that is partitioned by "_id" or not at all`, l.resolved))
	case l.uniqueIDAndTime && !l.uniqueID:
		return sink.Permanent(fmt.Errorf(`the table %s cannot be used with key: "_id" by itself is not unique. To fix it, run ALTER TABLE %[1]s ADD UNIQUE ("_id")`, l.resolved))
	}
	return nil
}

// allowNull returns the actions of an ALTER TABLE that let a column be null, and notes a primary key that they drop.
func (l *layout) allowNull(column string) string {
	action := fmt.Sprintf("ALTER COLUMN %s DROP NOT NULL", quote(column))
	if !slices.Contains(l.primaryColumns, column) {
		return action
	}
	l.primaryColumns = nil
	return fmt.Sprintf("DROP CONSTRAINT %s, %s", quote(l.primaryKey), action)
}

// retype returns the actions of an ALTER TABLE that change a column's type. They go by way of
// text, since most pairs of types have no cast, and drop a default, which might not convert.
func (l layout) retype(column, want string) (string, error) {
	if slices.Contains(l.partitionedBy, column) {
		return "", sink.Permanent(fmt.Errorf("the table %s cannot be used: it is partitioned by %s, which must be %s. "+
			"That column cannot be altered, so create the table again", l.resolved, quote(column), want))
	}
	action := fmt.Sprintf("ALTER COLUMN %[1]s TYPE %[2]s USING %[1]s::text::%[2]s", quote(column), want)
	if slices.Contains(l.withDefaults, column) {
		return fmt.Sprintf("ALTER COLUMN %s DROP DEFAULT, %s", quote(column), action), nil
	}
	return action, nil
}
