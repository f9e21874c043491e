// Package postgres is the destination that upserts documents into PostgreSQL tables.
package postgres

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/table"
)

const writers = 4

type destination struct {
	pool    *pgxpool.Pool
	name    name     // may contain queueField
	queues  []string // those known at start
	columns *table.Set
	fields  []table.Column // those of every table, and then the user's

	tables  sync.Map  // from name to table
	buffers sync.Pool // of *[]byte
}

// New returns the destination for a URL. Check examines the tables of the queues, which are given by name.
func New(ctx context.Context, u URL, c config.Sink, queues []string) (sink.Destination, error) {
	set, err := table.Compile(c.Columns)
	if err != nil {
		return nil, err
	}
	pool, err := newPool(ctx, u, c)
	if err != nil {
		return nil, err
	}
	if !u.table.needsQueue() {
		queues = []string{""}
	}
	return &destination{
		pool: pool, name: u.table, queues: queues, columns: set, fields: set.All(),
		buffers: sync.Pool{New: func() any { return new([]byte) }},
	}, nil
}

func (d *destination) Traits() sink.Traits {
	return sink.Traits{
		Kind:       "postgres",
		Target:     strings.TrimPrefix(d.name.schema+"."+d.name.table, "."),
		FlushBytes: 2 << 20,
		FlushAge:   100 * time.Millisecond,
		MaxBytes:   16 << 20,
		Writers:    writers,
	}
}

// Check creates no table. The first write to it does.
func (d *destination) Check(ctx context.Context) error {
	return d.withConnection(ctx, func(conn *pgx.Conn) error {
		var readOnly bool
		if err := conn.QueryRow(ctx, "SELECT current_setting('transaction_read_only')::boolean").Scan(&readOnly); err != nil {
			return classify(err)
		}
		if readOnly {
			return errReadOnly
		}
		for _, queue := range d.queues {
			if err := d.checkTable(ctx, conn, d.name.forQueue(queue)); err != nil {
				return classify(err)
			}
		}
		return nil
	})
}

func (d *destination) checkTable(ctx context.Context, conn *pgx.Conn, n name) error {
	found, err := exists(ctx, conn, n)
	if err != nil {
		return err
	}
	if !found {
		return checkCreate(ctx, conn, n, d.fields)
	}
	_, err = inspect(ctx, conn, n, d.fields)
	return err
}

// openTable returns a table, which it creates if that is missing.
func (d *destination) openTable(ctx context.Context, conn *pgx.Conn, n name) (relation, error) {
	if known, ok := d.tables.Load(n); ok {
		return known.(relation), nil
	}
	// Even IF NOT EXISTS needs the right to create.
	found, err := exists(ctx, conn, n)
	if err == nil && !found {
		err = create(ctx, conn, n, d.fields)
	}
	if err != nil {
		return relation{}, err
	}
	t, err := inspect(ctx, conn, n, d.fields)
	if err == nil {
		d.tables.Store(n, t)
	}
	return t, err
}

func (d *destination) Write(ctx context.Context, batch *sink.Batch) error {
	rows, err := d.rowsByTable(batch)
	if err != nil {
		return err
	}
	return d.withConnection(ctx, func(conn *pgx.Conn) error {
		var inserts []insert
		// Like rows, tables are written in one order.
		for _, n := range slices.SortedFunc(maps.Keys(rows), func(a, b name) int { return strings.Compare(a.String(), b.String()) }) {
			t, err := d.openTable(ctx, conn, n)
			if err != nil {
				return classify(err)
			}
			inserts = append(inserts, insert{t, latestOfEach(rows[n])})
		}
		// COPY is faster, but fails on an ID that is already stored. Without keys, only a redelivery has one.
		useCopy := !slices.ContainsFunc(batch.Records, func(r *sink.Record) bool { return r.UserKey != "" })
		err := d.commit(ctx, conn, inserts, useCopy)
		if useCopy && hasCode(err, uniqueViolation) {
			err = d.commit(ctx, conn, inserts, false)
		}
		return writeFailure(err, batch)
	})
}

func (d *destination) rowsByTable(batch *sink.Batch) (map[name][]row, error) {
	byQueue := map[string][]*sink.Record{}
	for _, r := range batch.Records {
		byQueue[r.QueueURL] = append(byQueue[r.QueueURL], r)
	}
	rows := map[name][]row{}
	values := make([]table.Value, 0, len(batch.Records)*len(d.fields))
	for queueURL, records := range byQueue {
		if queueURL == "" && d.name.needsQueue() {
			return nil, reject.New("the document names no queue, so it has no table: add table=NAME to the URL")
		}
		queue := sqsmodel.QueueName(queueURL)
		n, queueValue := d.name.forQueue(queue), table.Value{Bytes: []byte(queue), Null: queueURL == ""}
		rows[n] = slices.Grow(rows[n], len(records))
		for _, r := range records {
			id, start := r.ID(), len(values)
			values = append(values, table.Value{Bytes: []byte(id)}, queueValue, table.Value{Int: r.EventTime().UnixMicro()}, table.Value{Bytes: r.Document})
			if err := d.columns.Extract(r.Document, values[len(values):start+len(d.fields)]); err != nil {
				return nil, reject.New("%s", err)
			}
			values = values[:start+len(d.fields)]
			rows[n] = append(rows[n], row{r, id, values[start:]})
		}
	}
	return rows, nil
}

// commit stores all the rows in one transaction.
func (d *destination) commit(ctx context.Context, conn *pgx.Conn, inserts []insert, useCopy bool) error {
	buffer := d.buffers.Get().(*[]byte)
	defer d.buffers.Put(buffer)
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: begin}, func(pgx.Tx) (err error) {
		for _, in := range inserts {
			if *buffer, err = in.run(ctx, conn, d.fields, useCopy, (*buffer)[:0]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d *destination) Close() error {
	d.pool.Close()
	return nil
}
