package postgres

import (
	"bytes"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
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
func (in insert) run(ctx context.Context, conn *pgx.Conn, useCopy bool, buffer []byte) ([]byte, error) {
	types, err := in.lockTypes(ctx, conn)
	if err != nil {
		return buffer, err
	}
	if err := rejectMisfits(ctx, conn, in.fields, types, in.rows); err != nil {
		return buffer, err
	}
	if useCopy && in.canCopy(types) {
		buffer = appendCopy(buffer, in.fields, in.rows)
		_, err = conn.PgConn().CopyFrom(ctx, bytes.NewReader(buffer), copySQL(in.name, in.fields))
		return buffer, err
	}
	buffer, arrays := appendArrays(buffer, in.fields, in.rows)
	_, err = conn.PgConn().ExecParams(ctx, upsertSQL(in.relation, types), arrays, nil, []int16{pgx.BinaryFormatCode}, nil).Close()
	return buffer, err
}

// canCopy reports whether COPY can write to the table. It does not work under row
// security, and it would misread the bytes of a column whose type is different.
func (t relation) canCopy(types []storedType) bool {
	return !t.rowSecurity && slices.EqualFunc(types, t.fields, storedType.isNative)
}
