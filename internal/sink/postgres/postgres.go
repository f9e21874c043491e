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
	"source-sqs/spec"
)

const writers = 4

type destination struct {
	pool    *pgxpool.Pool
	name    name // may contain queueField
	uses    map[name]use
	columns *table.Set
	fields  []table.Column // those of every table, and then the user's

	tables  sync.Map  // from name to table
	buffers sync.Pool // of *[]byte
}

// New returns the destination for a URL. Check examines the tables of the bindings.
func New(ctx context.Context, u URL, c config.Sink, sources []spec.Binding) (sink.Destination, error) {
	set, err := table.Compile(c.Columns)
	if err != nil {
		return nil, err
	}
	pool, err := newPool(ctx, u, c)
	if err != nil {
		return nil, err
	}
	return &destination{
		pool: pool, name: u.table, uses: usesOf(u.table, sources), columns: set, fields: set.All(),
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
		for _, n := range slices.SortedFunc(maps.Keys(d.uses), compareNames) {
			if err := d.checkTable(ctx, conn, n); err != nil {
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
		return checkCreate(ctx, conn, n, createSQL(n, d.fields))
	}
	t, err := inspect(ctx, conn, n, d.fields)
	if err != nil || !d.uses[n].keys {
		return err
	}
	if err := t.layout.checkKeyed(); err != nil {
		return err
	}
	return t.checkDeletes(ctx, conn, d.uses[n].deletes)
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
			if r.Deleted { // its fields need not fit the columns
				rows[n] = append(rows[n], row{Record: r, id: id})
				continue
			}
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

func (d *destination) Close() error {
	d.pool.Close()
	return nil
}
