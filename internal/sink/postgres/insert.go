package postgres

import (
	"bytes"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"source-sqs/internal/table"
)

// An insert is the rows of a batch that go to one table.
type insert struct {
	relation
	rows   []row
	keyed  bool // some row has a key
	prunes bool // its binding has deletes, even if these rows have none
}

// run writes the rows in the connection's transaction, and returns the buffer that it encoded them in.
// It reads the columns' types each time, since they may have changed.
func (in insert) run(ctx context.Context, conn *pgx.Conn, fields []table.Column, useCopy bool, buffer []byte) ([]byte, error) {
	types, err := describeTypes(ctx, conn, in.name, fields)
	if err != nil {
		return buffer, err
	}
	if useCopy && in.canCopy(fields, types) {
		buffer = appendCopy(buffer, fields, in.rows)
		_, err = conn.PgConn().CopyFrom(ctx, bytes.NewReader(buffer), copySQL(in.name, fields))
		return buffer, err
	}
	buffer, arrays := appendArrays(buffer, fields, in.rows)
	if err := checkUnchanged(ctx, conn, fields, types, arrays); err != nil {
		return buffer, err
	}
	_, err = conn.PgConn().ExecParams(ctx, upsertSQL(in.relation, fields, types), arrays, nil, []int16{pgx.BinaryFormatCode}, nil).Close()
	return buffer, err
}

// canCopy reports whether COPY can write to the table. It does not work under row security, it would misread the
// bytes of a column whose type is different, and its values are not checked.
func (t relation) canCopy(fields []table.Column, types []storedType) bool {
	return !t.rowSecurity && slices.EqualFunc(types, fields, func(got storedType, want table.Column) bool {
		return got.oid == typeOf(want).oid && got.keepsAll(want)
	})
}
