package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"source-sqs/internal/table"
)

// describeColumns follows each column's type through its domains, and through one array.
const describeColumns = `WITH RECURSIVE types (number, type, modifier, list, domain, depth) AS (
	SELECT attnum, atttypid, atttypmod, false, false, 0 FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT number, CASE WHEN is_domain THEN typbasetype ELSE typelem END, CASE WHEN is_domain THEN typtypmod ELSE modifier END,
		list OR NOT is_domain, domain OR is_domain, depth + 1
	FROM types, LATERAL (SELECT typtype = 'd' AS is_domain, typbasetype, typelem, typtypmod, typcategory FROM pg_type WHERE oid = type OFFSET 0) AS t
	WHERE is_domain OR typcategory = 'A' AND typelem <> 0 AND NOT list)
SELECT DISTINCT ON (number) attname::text, coalesce(col_description(attrelid, attnum), ''), attnotnull, atthasdef,
	attgenerated <> '' OR attidentity <> '' OR atthasdef AND pg_get_serial_sequence($1, attname) IS NOT NULL,
	type, modifier, list, domain, format_type(atttypid, atttypmod), format_type(type, modifier), format_type(type, -1)
FROM types JOIN pg_attribute ON attrelid = to_regclass($1) AND attnum = number ORDER BY number, depth DESC`

// An existingColumn is a column as the catalog describes it.
type existingColumn struct {
	name, comment       string
	notNull, hasDefault bool
	generated           bool // by an expression or a sequence
	storedType
}

// A storedType is what an existing column holds, beneath any domains. For an array, it is what each element holds.
type storedType struct {
	oid          uint32
	modifier     int32 // such as a length or a precision
	list, domain bool

	declared           string // the column's own type, as SQL
	limited, unlimited string // the type of oid, with the modifier and without it
}

// A catalog is the columns of one table.
type catalog []existingColumn

func readCatalog(ctx context.Context, conn *pgx.Conn, n name) (catalog, error) {
	rows, _ := conn.Query(ctx, describeColumns, n.String()) // CollectRows returns the error
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c existingColumn, err error) {
		err = row.Scan(&c.name, &c.comment, &c.notNull, &c.hasDefault, &c.generated,
			&c.oid, &c.modifier, &c.list, &c.domain, &c.declared, &c.limited, &c.unlimited)
		return c, err
	})
}

func (c catalog) find(name string) (_ existingColumn, found bool) {
	if i := slices.IndexFunc(c, func(column existingColumn) bool { return column.name == name }); i >= 0 {
		return c[i], true
	}
	return existingColumn{}, false
}

func (c catalog) typesOf(fields []table.Column) []storedType {
	types := make([]storedType, len(fields))
	for i, field := range fields {
		column, _ := c.find(field.Name)
		types[i] = column.storedType
	}
	return types
}

// required reports whether an INSERT must give the column a value.
func (c existingColumn) required() bool { return c.notNull && !c.hasDefault && !c.generated }

// lockTypes returns the types of the table's fields, which then stay the same until the transaction ends.
func (t relation) lockTypes(ctx context.Context, conn *pgx.Conn) ([]storedType, error) {
	if _, err := conn.PgConn().Prepare(ctx, "", "SELECT FROM "+t.name.String(), nil); err != nil {
		return nil, err
	}
	return t.currentTypes(ctx, conn)
}

// currentTypes returns [errStartAgain] if the table's shape has changed since it was inspected.
func (t relation) currentTypes(ctx context.Context, conn *pgx.Conn) ([]storedType, error) {
	existing, err := readCatalog(ctx, conn, t.name)
	if err != nil {
		return nil, err
	}
	// An upsert that missed another replica's new column would leave an old value in it.
	if inferred, cleared := t.sortColumns(existing); !slices.Equal(inferred, t.inferred) || !slices.Equal(cleared, t.cleared) {
		return nil, errStartAgain
	}
	if !slices.Equal(t.unusedArrayColumns(existing), t.awaitingArrays) {
		return nil, errStartAgain
	}
	types := existing.typesOf(t.fields)
	if slices.Contains(types, storedType{}) { // a column was dropped
		return nil, errStartAgain
	}
	return types, nil
}
