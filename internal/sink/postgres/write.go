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
	for {
		if err := d.write(ctx, batch); !errors.Is(err, errStartAgain) {
			return err
		}
	}
}

// write stores the records of the batch that have not failed.
func (d *destination) write(ctx context.Context, batch *sink.Batch) error {
	records := d.recordsByTable(batch)
	return d.withConnection(ctx, func(conn *pgx.Conn) error {
		var inserts []insert
		// Like rows, tables are written in one order.
		for _, n := range slices.SortedFunc(maps.Keys(records), compareNames) {
			in, err := d.newInsert(ctx, conn, n, records[n])
			if err == nil {
				inserts = append(inserts, in)
			} else if err = classify(err); !d.failTable(conn, n, records[n], err) {
				return err
			}
		}
		if err := batch.CheckGroupOrder(); err != nil {
			return err
		}
		// COPY is faster, but fails on an ID that is already stored, as that of a redelivery may be.
		for useCopy := true; len(inserts) > 0; {
			failed, err := d.commit(ctx, conn, inserts, useCopy)
			if useCopy && hasCode(err, uniqueViolation) {
				useCopy = false
				continue
			}
			if err = writeFailure(err, batch); failed < 0 || !d.failTable(conn, inserts[failed].name, records[inserts[failed].name], err) {
				return err
			}
			inserts = slices.Delete(inserts, failed, failed+1)
		}
		return nil
	})
}

func (d *destination) newInsert(ctx context.Context, conn *pgx.Conn, n name, records []*sink.Record) (insert, error) {
	keyed := slices.ContainsFunc(records, func(r *sink.Record) bool { return r.UserKey != "" })
	t, err := d.openTable(ctx, conn, n, keyed)
	if err == nil && keyed {
		err = t.layout.checkKeyed()
	}
	if err != nil {
		return insert{}, err
	}
	rows, err := t.rowsOf(ctx, conn, records)
	return insert{relation: t, rows: latestOfEach(rows), keyed: keyed, prunes: d.uses[n].deletes}, err
}

// failTable fails the rows of one table, so that the others go on. It reports false, and
// does nothing, if the sink has only one table or the failure is not that table's.
func (d *destination) failTable(conn *pgx.Conn, n name, records []*sink.Record, err error) bool {
	_, rejected := errors.AsType[*reject.Error](err)
	if !d.name.needsQueue() || rejected || conn.IsClosed() || !sink.IsPermanent(err) && !causedByTable(err) {
		return false
	}
	if sink.IsPermanent(err) {
		d.tables.Delete(n) // it may have been dropped or altered
	}
	err = sink.OfQueue(inTable(n, err))
	for _, r := range records {
		r.Fail(err)
	}
	return true
}

// commit stores all the rows in one transaction. It returns the position of the insert that failed, or -1.
func (d *destination) commit(ctx context.Context, conn *pgx.Conn, inserts []insert, useCopy bool) (failed int, err error) {
	options := pgx.TxOptions{BeginQuery: begin}
	if d.name.needsQueue() {
		options.BeginQuery += limitLockWait
	}
	failed = -1
	err = pgx.BeginTxFunc(ctx, conn, options, func(pgx.Tx) error {
		for i, in := range inserts {
			if err := in.apply(ctx, conn, useCopy); err != nil {
				failed = i
				return err
			}
		}
		return nil
	})
	return failed, err
}
