package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"

	"source-sqs/tests/harness"
)

// A database is a table of the soak's own on the server at POSTGRES_ENDPOINT, which the replicas reach through a proxy.
type database struct {
	conn           *pgx.Conn
	table, sinkURL string
	setUnreachable func(bool)
}

// openDatabase's proxy lasts until ctx ends.
func openDatabase(ctx context.Context) (*database, error) {
	server, err := url.Parse(os.Getenv("POSTGRES_ENDPOINT"))
	if err != nil || server.Port() == "" {
		return nil, errors.New("the soak needs PostgreSQL: set POSTGRES_ENDPOINT to postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	d := &database{table: "soak_" + strings.ToLower(rand.Text())}
	proxied := *server
	if proxied.Host, d.setUnreachable, err = harness.ProxyTCP(ctx, server.Host); err != nil {
		return nil, err
	}
	proxied.RawQuery = "sslmode=disable&table=" + d.table
	d.sinkURL = proxied.String()
	d.conn, err = pgx.Connect(ctx, server.String())
	return d, err
}

func (d *database) setDown(down bool) error {
	d.setUnreachable(down)
	return nil
}

func (d *database) read(ctx context.Context) ([]document, error) {
	rows, _ := d.conn.Query(ctx, "SELECT number, email, quantity::text FROM "+d.table) // CollectRows returns the error
	return pgx.CollectRows(rows, pgx.RowToStructByName[document])
}

// search looks in every column of every row.
func (d *database) search(ctx context.Context, found *leaks) error {
	var number int
	var text []byte
	rows, _ := d.conn.Query(ctx, "SELECT number, whole::text FROM "+d.table+" whole") // ForEachRow returns the error
	_, err := pgx.ForEachRow(rows, []any{&number, &text}, func() error {
		found.search(fmt.Sprint("the database's row ", number), text)
		return nil
	})
	return err
}

func (d *database) drop() error {
	ctx := context.Background()
	_, err := d.conn.Exec(ctx, "DROP TABLE IF EXISTS "+d.table)
	return errors.Join(err, d.conn.Close(ctx))
}
