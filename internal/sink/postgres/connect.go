package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/config"
	"source-sqs/internal/reject"
)

// Validate reads the connection options, with the PG* variables and the files that they name.
// Its error is worded to follow the name of a flag or field.
func (u URL) Validate() error {
	_, err := u.poolConfig()
	return err
}

func (u URL) poolConfig() (*pgxpool.Config, error) {
	settings, err := pgxpool.ParseConfig(u.connection)
	if invalid, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		// pgx hides a password only as far as it can tell where one is.
		if invalid.ConnString = ""; strings.Contains(invalid.Error(), "parse as URL") {
			return nil, errURL
		}
		return nil, fmt.Errorf("has connection options that cannot be used: %s", strings.TrimPrefix(invalid.Error(), "cannot parse ``: "))
	}
	return settings, err
}

// newPool returns a pool that connects when it is first used.
func newPool(ctx context.Context, u URL, c config.Sink) (*pgxpool.Pool, error) {
	settings, err := u.poolConfig()
	if err != nil {
		return nil, fmt.Errorf("the sink's URL %w", err)
	}
	settings.MaxConns = cmp.Or(int32(c.Concurrency), settings.MaxConns)
	conn := settings.ConnConfig
	conn.User, conn.Password = cmp.Or(c.Username, conn.User), cmp.Or(string(c.Password), conn.Password)
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, retry.CallTimeout)
	conn.DefaultQueryExecMode = pgx.QueryExecModeExec // a pooler such as PgBouncer may not keep prepared statements
	conn.RuntimeParams["client_encoding"] = "UTF8"
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "source-sqs")
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), settings)
}

// withConnection calls use with a connection from the pool.
func (d *destination) withConnection(ctx context.Context, use func(*pgx.Conn) error) error {
	conn, err := d.pool.Acquire(ctx)
	if err != nil {
		return classify(err)
	}
	defer conn.Release()
	err = use(conn.Conn())
	if _, rejected := errors.AsType[*reject.Error](err); err != nil && !rejected {
		d.tables.Clear() // one may have been dropped or altered
	}
	// After a restart or a failover, the other connections are dead too, or lead to a standby.
	if conn.Conn().IsClosed() || errors.Is(err, errReadOnly) || hasCode(err, readOnlyTransaction) {
		d.pool.Reset()
	}
	return err
}
