package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"source-sqs/internal/reject"
	"source-sqs/internal/table"
)

const (
	noModifier        = -1
	microsecondDigits = 6
)

// A storedType is what an existing column holds, beneath any domains.
type storedType struct {
	oid      uint32
	modifier int32 // such as a length or a precision
}

// describeTypes returns the types of the table's columns for the fields. In a transaction, it also locks those types.
func describeTypes(ctx context.Context, conn *pgx.Conn, n name, fields []table.Column) ([]storedType, error) {
	query, err := conn.PgConn().Prepare(ctx, "", selectSQL(n, fields), nil)
	if err != nil {
		return nil, err
	}
	types := make([]storedType, len(query.Fields))
	for i, field := range query.Fields {
		types[i] = storedType{field.DataTypeOID, field.TypeModifier}
	}
	return types, nil
}

// numericLimits decodes the modifier of a numeric, whose scale is 11 bits with a sign.
func (t storedType) numericLimits() (precision, scale int) {
	bits := int(t.modifier) - 4
	return bits >> 16, (bits&0x7ff ^ 0x400) - 0x400
}

// keepsAll reports whether the column stores every value of the field unchanged, or else refuses it.
func (t storedType) keepsAll(field table.Column) bool {
	unlimited := t.modifier == noModifier
	switch field.Type {
	case table.String:
		return t.oid == pgtype.TextOID || t.oid == pgtype.VarcharOID && unlimited
	case table.Integer:
		return t.oid == pgtype.Int8OID || t.oid == pgtype.Int4OID || t.oid == pgtype.Int2OID
	case table.Decimal:
		_, scale := t.numericLimits()
		return t.oid == pgtype.NumericOID && (unlimited || scale >= field.Scale)
	case table.Timestamp:
		return t.oid == pgtype.TimestamptzOID && (unlimited || t.modifier >= microsecondDigits)
	case table.JSON:
		return t.oid == pgtype.JSONBOID || t.oid == pgtype.JSONOID
	default:
		return t.oid == typeOf(field).oid
	}
}

// assignable prepares an expression for the column. A direct cast from a double to a numeric keeps only 15 digits.
func (t storedType) assignable(field table.Column, value string) string {
	if field.Type == table.Double && t.oid == pgtype.NumericOID {
		return value + "::text::numeric"
	}
	return value
}

// checkUnchanged rejects the rows if a column would round or truncate a value, which PostgreSQL does without an error.
// The server converts each value to the column's type and back, so its own rules decide.
func checkUnchanged(ctx context.Context, conn *pgx.Conn, fields []table.Column, types []storedType, arrays [][]byte) error {
	for i, field := range fields {
		if types[i].keepsAll(field) {
			continue
		}
		var typeName string
		if err := conn.QueryRow(ctx, "SELECT format_type($1::bigint::oid, $2::int)", int64(types[i].oid), types[i].modifier).Scan(&typeName); err != nil {
			return err
		}
		stored := types[i].assignable(field, "value") + "::" + typeName
		if field.Type == table.Double {
			stored += "::text" // a real keeps 0.1 if it reads as 0.1
		}
		query := fmt.Sprintf("SELECT FROM %s AS value WHERE %s::%s <> value LIMIT 1", unnestSQL(field, 1), stored, typeOf(field).name)
		changed, err := conn.PgConn().ExecParams(ctx, query, arrays[i:i+1], nil, []int16{pgx.BinaryFormatCode}, nil).Close()
		if err != nil {
			return err
		}
		if changed.RowsAffected() > 0 {
			return reject.New("the column %s is %s, which would round or truncate the value: change it to %s, or adjust the value with a transform",
				quote(field.Name), typeName, typeOf(field).name)
		}
	}
	return nil
}
