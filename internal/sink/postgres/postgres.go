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
	"source-sqs/internal/secret"
	"source-sqs/internal/sink"
	"source-sqs/spec"
)

const writers = 4

type destination struct {
	pool        *pgxpool.Pool
	secretFiles *secret.Files
	name        name // may contain queueField
	uses        map[name]use
	columns     columnOptions

	tables sync.Map // from name to relation
}

// New returns the destination for a URL. Check examines the tables of the bindings.
func New(ctx context.Context, u URL, c config.Sink, sources []spec.Binding) (sink.Destination, error) {
	columns, err := newColumnOptions(c)
	if err != nil {
		return nil, err
	}
	pool, err := newPool(ctx, u, c)
	if err != nil {
		return nil, err
	}
	return &destination{pool: pool, secretFiles: c.SecretFiles, name: u.table, uses: usesOf(u.table, sources), columns: columns}, nil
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
		return checkCreate(ctx, conn, n, createSQL(n, d.columns.shapeOf(nil, d.uses[n].keys).fields))
	}
	t, err := inspect(ctx, conn, n, d.columns, d.uses[n].keys)
	if err != nil || !d.uses[n].keys {
		return err
	}
	if err := t.layout.checkKeyed(); err != nil {
		return err
	}
	return t.checkDeletes(ctx, conn, d.uses[n].deletes)
}

// openTable returns a table, which it creates if that is missing.
func (d *destination) openTable(ctx context.Context, conn *pgx.Conn, n name, keyed bool) (relation, error) {
	keyed = keyed || d.uses[n].keys
	if known, ok := d.tables.Load(n); ok && (!keyed || known.(relation).ordersChanges()) {
		return known.(relation), nil
	}
	// Even IF NOT EXISTS needs the right to create.
	found, err := exists(ctx, conn, n)
	if err == nil && !found {
		err = create(ctx, conn, n, d.columns.shapeOf(nil, keyed).fields)
	}
	if err != nil {
		return relation{}, err
	}
	t, err := inspect(ctx, conn, n, d.columns, keyed)
	if err == nil {
		d.tables.Store(n, t)
	}
	return t, err
}

func (d *destination) Close() error {
	d.pool.Close()
	return nil
}
