package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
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
	settings.BeforeConnect = func(_ context.Context, conn *pgx.ConnConfig) error {
		signIn(conn, u, c.Latest())
		return nil
	}
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, retry.CallTimeout)
	conn.DefaultQueryExecMode = pgx.QueryExecModeExec // a pooler such as PgBouncer may not keep prepared statements
	conn.RuntimeParams["client_encoding"] = "UTF8"
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "source-sqs")
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), settings)
}

// signIn sets the user and password of a new connection. It takes none from a URL that now names another database.
func signIn(conn *pgx.ConnConfig, u URL, c config.Sink) {
	if latest, err := ParseURL(string(c.URL)); err == nil && latest != u && latest.Name == u.Name {
		if settings, err := latest.poolConfig(); err == nil {
			conn.User, conn.Password = settings.ConnConfig.User, settings.ConnConfig.Password
		}
	}
	conn.User, conn.Password = cmp.Or(c.Username, conn.User), cmp.Or(string(c.Password), conn.Password)
}

// acquire tries once more if the server refuses to sign the user in, and the sink's files have new credentials.
func (d *destination) acquire(ctx context.Context) (conn *pgxpool.Conn, err error) {
	d.secretFiles.Do(ctx, func() (refused bool) {
		if conn, err = d.pool.Acquire(ctx); err != nil {
			err = connectError{err}
		}
		answer, answered := errors.AsType[*pgconn.PgError](err)
		if refused = answered && (class(answer) == "28" || answer.Code == protocolViolation); refused {
			err = sink.NotSignedIn(err)
		}
		return refused
	})
	return conn, err
}

// A connectError is on one line. pgx gives a line to each attempt, and those with and without TLS often say the same.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

func (e connectError) Error() string {
	attempts := slices.Compact(strings.Split(e.error.Error(), "\n\t"))
	return strings.TrimSpace(attempts[0] + " " + strings.Join(attempts[1:], "; "))
}

// withConnection calls use with a connection from the pool.
func (d *destination) withConnection(ctx context.Context, use func(*pgx.Conn) error) error {
	conn, err := d.acquire(ctx)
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
