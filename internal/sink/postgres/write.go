package postgres

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

// limitLockWait keeps a locked table from holding up the other tables of its transaction.
const limitLockWait = `;
SELECT set_config('lock_timeout', '5s', true) WHERE current_setting('lock_timeout') = '0'`

func (d *destination) Write(ctx context.Context, batch *sink.Batch) error {
	if err := checkVersions(batch.Records); err != nil {
		return err
	}
	rows, err := d.rowsByTable(batch)
	if err != nil {
		return err
	}
	return d.withConnection(ctx, func(conn *pgx.Conn) error {
		var inserts []insert
		// Like rows, tables are written in one order.
		for _, n := range slices.SortedFunc(maps.Keys(rows), compareNames) {
			in, err := d.newInsert(ctx, conn, n, rows[n])
			if err == nil {
				inserts = append(inserts, in)
			} else if err = classify(err); !d.failTable(conn, n, rows[n], err) {
				return err
			}
		}
		// COPY is faster, but fails on an ID that is already stored. Without keys, only a redelivery has one.
		for useCopy := true; len(inserts) > 0; {
			failed, err := d.commit(ctx, conn, inserts, useCopy)
			if useCopy && hasCode(err, uniqueViolation) && slices.ContainsFunc(inserts, func(in insert) bool { return !in.keyed }) {
				useCopy = false
				continue
			}
			if err = writeFailure(err, batch); failed < 0 || !d.failTable(conn, inserts[failed].name, rows[inserts[failed].name], err) {
				return err
			}
			inserts = slices.Delete(inserts, failed, failed+1)
		}
		return nil
	})
}

func (d *destination) newInsert(ctx context.Context, conn *pgx.Conn, n name, rows []row) (insert, error) {
	t, err := d.openTable(ctx, conn, n)
	keyed := slices.ContainsFunc(rows, func(r row) bool { return r.UserKey != "" })
	if err == nil && keyed {
		err = t.layout.checkKeyed()
	}
	return insert{relation: t, rows: latestOfEach(slices.Clone(rows)), keyed: keyed, prunes: d.uses[n].deletes}, err
}

// failTable fails the rows of one table, so that the others go on. It reports false, and
// does nothing, if the sink has only one table or the failure is not that table's.
func (d *destination) failTable(conn *pgx.Conn, n name, rows []row, err error) bool {
	_, rejected := errors.AsType[*reject.Error](err)
	if !d.name.needsQueue() || rejected || conn.IsClosed() || !sink.IsPermanent(err) && !causedByTable(err) {
		return false
	}
	if sink.IsPermanent(err) {
		d.tables.Delete(n) // it may have been dropped or altered
	}
	err = sink.OfQueue(inTable(n, err))
	for _, r := range rows {
		r.Fail(err)
	}
	return true
}

// commit stores all the rows in one transaction. It returns the position of the insert that failed, or -1.
func (d *destination) commit(ctx context.Context, conn *pgx.Conn, inserts []insert, useCopy bool) (failed int, err error) {
	buffer := d.buffers.Get().(*[]byte)
	defer d.buffers.Put(buffer)
	options := pgx.TxOptions{BeginQuery: begin}
	if d.name.needsQueue() {
		options.BeginQuery += limitLockWait
	}
	failed = -1
	err = pgx.BeginTxFunc(ctx, conn, options, func(pgx.Tx) (err error) {
		for i, in := range inserts {
			if *buffer, err = in.run(ctx, conn, d.fields, useCopy && !in.keyed, (*buffer)[:0]); err != nil {
				failed = i
				return err
			}
		}
		return nil
	})
	return failed, err
}
