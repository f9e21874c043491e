package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"source-sqs/internal/reject"
	"source-sqs/internal/table"
)

const (
	moneyOID          = 790
	noModifier        = -1
	microsecondDigits = 6
	// inputValidSince is the first major version that has pg_input_is_valid.
	inputValidSince = 16
)

// suits reports whether a field may be stored in a column. Where only some values fit, each is checked as it is written.
func (t storedType) suits(field table.Column) bool {
	switch {
	case field.Name == table.Time || field.Type == table.Decimal:
		// With a rounded _time, an older document could tie with a newer one and replace it.
		return t.keepsAll(field)
	case field.Type == table.String && field.Name != table.ID && field.Name != table.Queue:
		return t.list || !field.List
	}
	want := elementTypeOf(field)
	return t.list == field.List && (t.oid == want.oid || slices.Contains(want.others, t.oid))
}

// numericScale decodes the modifier of a numeric, whose scale is 11 bits with a sign.
func (t storedType) numericScale() int { return ((int(t.modifier)-4)&0x7ff ^ 0x400) - 0x400 }

// keepsAll reports whether the column stores every value of the field unchanged, or else refuses it.
func (t storedType) keepsAll(field table.Column) bool {
	if t.list != field.List {
		return false
	}
	unlimited := t.modifier == noModifier
	switch field.Type {
	case table.String:
		return t.oid == pgtype.TextOID || t.oid == pgtype.VarcharOID && unlimited
	case table.Integer:
		return t.oid == pgtype.Int8OID || t.oid == pgtype.Int4OID || t.oid == pgtype.Int2OID
	case table.Decimal:
		return t.oid == pgtype.NumericOID && (unlimited || t.numericScale() >= field.Scale)
	case table.Numeric:
		return t.oid == pgtype.NumericOID && unlimited
	case table.Timestamp:
		return t.oid == pgtype.TimestamptzOID && (unlimited || t.modifier >= microsecondDigits)
	case table.JSON:
		return t.oid == pgtype.JSONBOID || t.oid == pgtype.JSONOID
	default:
		return t.oid == elementTypeOf(field).oid
	}
}

// isNative reports whether the column has the type that the sink would have given it, or one that is stored alike.
func (t storedType) isNative(field table.Column) bool {
	return t.oid == elementTypeOf(field).oid && t.keepsAll(field) && (!t.list || !t.domain)
}

// assignable prepares an expression for the column. A cast leaves out the modifier, with which it would truncate.
func (t storedType) assignable(field table.Column, value string) string {
	switch {
	case t.list:
		return value + "::" + t.unlimited + "[]"
	case field.Type == table.String:
		return value + "::" + t.unlimited
	case field.Type == table.Double && t.oid == pgtype.NumericOID:
		return value + "::text::numeric" // a direct cast keeps only 15 digits
	}
	return value
}

// changesValueSQL is the condition on which the column would round or truncate "value", which PostgreSQL does without an error.
func (t storedType) changesValueSQL(field table.Column) string {
	switch {
	case t.keepsAll(field):
		return "false"
	case t.list:
		return fmt.Sprintf("EXISTS (SELECT FROM unnest(checked.value::text[]) AS element (value) WHERE %s)", t.changesTextSQL())
	case field.Type == table.String:
		return t.changesTextSQL()
	}
	stored := t.assignable(field, "value") + "::" + t.limited
	if field.Type == table.Double {
		stored += "::text" // a real keeps 0.1 if it reads as 0.1
	}
	return fmt.Sprintf("%s::%s <> value", stored, typeOf(field).name)
}

// changesTextSQL is the condition on which a cast to the type would lose part of the text "value".
func (t storedType) changesTextSQL() string {
	const belowMicroseconds = `value ~ '[.][0-9]{6}0*[1-9]'`
	condition := "false"
	switch t.oid {
	case pgtype.VarcharOID, pgtype.BPCharOID, pgtype.NameOID, pgtype.QCharOID:
		return "value::" + t.limited + "::text <> value"
	case pgtype.Float4OID, pgtype.Float8OID:
		return "value::" + t.limited + "::text::numeric <> value::numeric"
	case moneyOID:
		condition = `abs(value::money::numeric) <> ('0' || regexp_replace(value, '[^0-9.]', '', 'g'))::numeric`
	case pgtype.DateOID:
		condition = "value::date <> value::timestamp"
	case pgtype.TimestampOID: // it drops a zone, so that must be UTC or the session's
		condition = belowMicroseconds + " OR value::timestamptz NOT IN (value::timestamp AT TIME ZONE 'UTC', value::timestamp::timestamptz)"
	case pgtype.TimeOID: // it drops a date and a zone
		condition = belowMicroseconds + " OR value !~* '^[ t]*[0-9:.]+ *([ap]m|z)? *$'"
	case pgtype.TimetzOID: // it drops a date
		condition = belowMicroseconds + " OR value !~* '^[ t]*[0-9]+:'"
	case pgtype.TimestamptzOID, pgtype.IntervalOID:
		condition = belowMicroseconds
	}
	if t.modifier != noModifier {
		condition += " OR value::" + t.limited + " <> value::" + t.unlimited
	}
	return condition
}

// rejectMisfits rejects each row with a value that its column would refuse, round or truncate, and then returns
// [errStartAgain], since such a row may have displaced an older one. The server's own rules decide.
func rejectMisfits(ctx context.Context, conn *pgx.Conn, fields []table.Column, types []storedType, rows []row) (err error) {
	for i, field := range fields {
		t := types[i]
		if t.isNative(field) && !t.domain || field.Type == table.JSON && t.keepsAll(field) {
			continue
		}
		valid := "true" // an older server fails the statement, and the batch is halved
		if majorVersion(conn) >= inputValidSince {
			valid = fmt.Sprintf("pg_input_is_valid(value::text, %s)", literal(t.declared))
		}
		query := fmt.Sprintf(`SELECT number, valid FROM (SELECT value, number, %s AS valid FROM %s WITH ORDINALITY AS sent (value, number)
WHERE value IS NOT NULL OFFSET 0) AS checked WHERE CASE WHEN valid THEN %s ELSE true END`, valid, unnestSQL(field, 1), t.changesValueSQL(field))
		result := conn.PgConn().ExecParams(ctx, query, [][]byte{appendArray(nil, field, rows, i)}, nil, []int16{pgx.BinaryFormatCode}, nil).Read()
		if result.Err != nil {
			return result.Err
		}
		for _, misfit := range result.Rows {
			number, parseErr := strconv.Atoi(string(misfit[0]))
			if parseErr != nil {
				return parseErr
			}
			effect := "does not accept"
			if string(misfit[1]) == "t" {
				effect = "would round or truncate"
			}
			rows[number-1].Fail(reject.New("the column %s is %s, which %s the value: change it to %s, or adjust the value with a transform",
				quote(field.Name), t.declared, effect, typeOf(field).name))
			err = errStartAgain
		}
	}
	return err
}

// majorVersion is zero if the server does not say.
func majorVersion(conn *pgx.Conn) (major int) {
	_, _ = fmt.Sscanf(conn.PgConn().ParameterStatus("server_version"), "%d", &major)
	return major
}
