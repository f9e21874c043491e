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

// apply carries out the insert's deletes and writes its other rows, in the connection's transaction.
func (in insert) apply(ctx context.Context, conn *pgx.Conn, useCopy bool) error {
	if !in.keyed {
		return in.write(ctx, conn, in.rows, useCopy)
	}
	changed, err := in.applyDeletes(ctx, conn)
	if err != nil {
		return err
	}
	// With deletes, no other writer can add a key meanwhile, so those that have no row can be copied.
	var added []row
	if useCopy && slices.ContainsFunc(in.rows, isDelete) {
		if changed, added, err = splitByPresence(ctx, conn, in.name, changed); err != nil {
			return err
		}
	}
	// Updates go first, since one may free a unique value that a new row takes.
	if len(changed) > 0 {
		err = in.write(ctx, conn, changed, false)
	}
	if len(added) > 0 && err == nil {
		err = in.write(ctx, conn, added, true)
	}
	return err
}

// write reads the columns' types each time, since they may have changed.
func (t relation) write(ctx context.Context, conn *pgx.Conn, rows []row, useCopy bool) error {
	types, err := t.lockTypes(ctx, conn)
	if err != nil {
		return err
	}
	if err := rejectMisfits(ctx, conn, t.fields, types, rows); err != nil {
		return err
	}
	if useCopy && t.canCopy(types) {
		_, err = conn.PgConn().CopyFrom(ctx, bytes.NewReader(encodeCopy(t.fields, rows)), copySQL(t.name, t.fields))
		return err
	}
	_, err = conn.PgConn().ExecParams(ctx, upsertSQL(t, types), encodeArrays(t.fields, rows), nil, []int16{pgx.BinaryFormatCode}, nil).Close()
	return err
}

// canCopy reports whether COPY can write to the table. It does not work under row
// security, and it would misread the bytes of a column whose type is different.
func (t relation) canCopy(types []storedType) bool {
	return !t.rowSecurity && slices.EqualFunc(types, t.fields, storedType.isNative)
}
