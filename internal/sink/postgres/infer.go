package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/table"
)

const (
	// fieldLabel begins the line of a column's comment that names the field which it takes.
	fieldLabel = "source-sqs field: "

	// lockForColumns holds up neither readers nor writers. It makes replicas take
	// turns, and waits long enough for PostgreSQL to cancel an autovacuum.
	lockForColumns = "SET LOCAL lock_timeout = '5s'; LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE"
	// lockForAlter gives up soon, since every reader that comes later waits behind it.
	lockForAlter = "SET LOCAL lock_timeout = '500ms'; LOCK TABLE %s IN ACCESS EXCLUSIVE MODE"
	alterPause   = time.Second

	lockNotAvailable        = "55P03"
	untranslatableCharacter = "22P05"
)

// field returns the key of the field that the column is recorded to take.
func (c existingColumn) field() (key string, recorded bool) {
	for line := range strings.Lines(c.comment) {
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(line), fieldLabel); ok {
			if key, err := strconv.Unquote(quoted); err == nil {
				return key, true
			}
		}
	}
	return "", false
}

// inferredType returns how a field is read for the column. The table decides, so that all replicas agree.
func (c existingColumn) inferredType() table.Column {
	column := table.Column{Name: c.name, Type: table.String, List: c.list}
	switch c.oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		column.Type = table.Integer
	case pgtype.Float4OID, pgtype.Float8OID:
		column.Type = table.Double
	case pgtype.NumericOID:
		column.Type = table.Numeric
	case pgtype.BoolOID:
		column.Type = table.Boolean
	case pgtype.DateOID:
		column.Type = table.Date
	case pgtype.TimestamptzOID:
		column.Type = table.Timestamp
	case pgtype.JSONOID, pgtype.JSONBOID:
		column.Type = table.JSON
	}
	return column
}

// rejectsNothing reports whether the column takes null, and every value that fits its inferredType.
func (c existingColumn) rejectsNothing() bool {
	whole := []uint32{
		pgtype.Int8OID, pgtype.Float8OID, pgtype.NumericOID, pgtype.BoolOID, pgtype.DateOID, pgtype.TimestamptzOID,
		pgtype.TextOID, pgtype.JSONOID, pgtype.JSONBOID,
	}
	return !c.notNull && !c.domain && c.modifier < 0 && slices.Contains(whole, c.oid)
}

// unusedArrayColumns returns the columns that can hold an empty array, and that a field may yet be given.
func (o columnOptions) unusedArrayColumns(existing catalog) (names []string) {
	if !o.infers {
		return nil
	}
	for _, column := range existing {
		_, recorded := column.field()
		taken := recorded || column.generated || column.name == table.Document || column.name == MetaColumn || hasField(o.configured.Columns, column.name)
		if !taken && (column.list || existing.hasJSON(column.name)) {
			names = append(names, column.name)
		}
	}
	return names
}

// hasRoom reports whether another column may be inferred.
func (s shape) hasRoom() bool { return s.infers && len(s.set.Columns) < table.DefaultMaxColumns }

// addColumns adds the missing columns, and gives one to each field of the documents that has none, as far as there is room.
func (t relation) addColumns(ctx context.Context, conn *pgx.Conn, documents [][]byte) error {
	err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, fmt.Sprintf(lockForColumns, t.name)); err != nil {
			return err
		}
		existing, err := readCatalog(ctx, conn, t.name)
		if err != nil {
			return err
		}
		taken := func(name string) bool {
			column, _ := existing.find(name)
			_, recorded := column.field()
			return recorded || column.generated
		}
		inference := table.Inference{Numbers: table.Numeric, MaxNameBytes: MaxNameBytes, Reserved: append(SystemColumns(), MetaColumn)}
		current := t.shapeOf(existing, t.writesMeta)
		fields, _ := inference.NewFields(current.set, taken, documents)
		if len(fields)+len(current.missing) > 0 { // or else another writer has added them
			_, err = tx.Exec(ctx, addColumnsSQL(t.name, existing, current.missing, fields))
		}
		return err
	})
	switch {
	case hasCode(err, lockNotAvailable):
		return sink.RetryAfter(fmt.Errorf("new fields need columns in the table %s, which another transaction is using: %w", t.name, err), alterPause)
	case hasCode(err, untranslatableCharacter):
		return reject.New("the name of a new field has a character that the database's encoding lacks: rename it with a transform")
	}
	return err
}

// addColumnsSQL adopts a column that is there already, and keeps its comment.
func addColumnsSQL(n name, existing catalog, missing []table.Column, fields []table.Field) string {
	statements := []string{fmt.Sprintf(lockForAlter, n)}
	added := slices.Clone(missing)
	var comments []string
	for _, field := range fields {
		column, found := existing.find(field.Column.Name)
		if !found {
			added = append(added, field.Column)
		}
		comment := strings.TrimPrefix(column.comment+"\n"+fieldLabel+strconv.QuoteToASCII(field.Key), "\n")
		comments = append(comments, fmt.Sprintf("COMMENT ON COLUMN %s.%s IS %s", n, quote(field.Column.Name), literal(comment)))
	}
	if len(added) > 0 {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s %s", n, list(added, "ADD COLUMN %[1]s %[2]s")))
	}
	return strings.Join(append(statements, comments...), ";\n")
}

// checkOwner refuses a table to which the user may not add columns.
func checkOwner(ctx context.Context, conn *pgx.Conn, n name) error {
	var owns bool
	var user string
	err := conn.QueryRow(ctx, "SELECT pg_has_role(relowner, 'USAGE'), current_user::text FROM pg_class WHERE oid = to_regclass($1)", n.String()).Scan(&owns, &user)
	if err != nil || owns {
		return err
	}
	return sink.Permanent(fmt.Errorf("infer_columns adds columns to the table %s, which only its owner may do: "+
		"remove infer_columns, or run ALTER TABLE %[1]s OWNER TO %s", n, quote(user)))
}
