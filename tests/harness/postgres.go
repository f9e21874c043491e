package harness

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

// A Postgres is one test's own schema, on the server at POSTGRES_ENDPOINT.
type Postgres struct {
	T      *testing.T
	Schema string
	URL    url.URL // its search path is the schema
	Conn   *pgx.Conn
}

// NewPostgres creates a schema that lasts until the test ends. It skips the test if there is no server.
func NewPostgres(t *testing.T) *Postgres {
	t.Helper()
	endpoint := os.Getenv("POSTGRES_ENDPOINT")
	if endpoint == "" {
		t.Skip("needs PostgreSQL: set POSTGRES_ENDPOINT to postgres://USER:PASSWORD@HOST:PORT/DATABASE, or run .ci/run")
	}
	server, err := url.Parse(endpoint)
	Must(t, err)
	if server.Hostname() == "" || server.Port() == "" {
		t.Fatal("POSTGRES_ENDPOINT must name a host and a port")
	}
	p := &Postgres{T: t, Schema: "test_" + strings.TrimSuffix(UniqueName(""), "-"), URL: *server}
	p.URL.RawQuery = "search_path=" + p.Schema
	p.Conn, err = pgx.Connect(t.Context(), p.URL.String())
	Must(t, err)
	p.Exec("CREATE SCHEMA " + p.Schema)
	t.Cleanup(func() {
		p.Exec("DROP SCHEMA " + p.Schema + " CASCADE")
		Must(t, p.Conn.Close(context.Background()))
	})
	return p
}

// Exec runs statements.
func (p *Postgres) Exec(sql string) {
	p.T.Helper()
	_, err := p.Conn.Exec(context.Background(), sql)
	Must(p.T, err)
}

// Strings runs a query that selects one column of text.
func (p *Postgres) Strings(sql string) []string {
	p.T.Helper()
	rows, _ := p.Conn.Query(p.T.Context(), sql) // CollectRows returns the error
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	Must(p.T, err)
	return values
}

// Store returns a table as a store, which is reached through a proxy.
func (p *Postgres) Store(table string) Store {
	proxied := p.URL
	address, setDown, err := ProxyTCP(p.T.Context(), p.URL.Host)
	Must(p.T, err)
	proxied.Host = address
	return Store{
		Options:    fmt.Sprintf(`"url":%q`, proxied.String()+"&sslmode=disable&table="+table),
		SetDown:    setDown,
		Overwrites: true,
		Read: func(*Queue) (docs []Doc) {
			// The rows of one transaction are stored at once.
			for _, text := range p.Strings("SELECT _document::text FROM " + table + " ORDER BY xmin::text::bigint, _document->'n'") {
				docs = append(docs, ParseDoc(p.T, []byte(text)))
			}
			return docs
		},
	}
}

// ProxyTCP forwards connections to the target until ctx ends. An outage closes those that are open, and each new one.
func ProxyTCP(ctx context.Context, target string) (address string, setDown func(bool), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	var mu sync.Mutex
	up, goDown := context.WithCancel(ctx)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			mu.Lock()
			go forwardTCP(up, client, target)
			mu.Unlock()
		}
	}()
	return listener.Addr().String(), func(down bool) {
		mu.Lock()
		defer mu.Unlock()
		if goDown(); !down {
			up, goDown = context.WithCancel(ctx)
		}
	}, nil
}

func forwardTCP(ctx context.Context, client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either side may hang up
		cancel()
	}
	go pipe(server, client)
	go pipe(client, server)
	<-ctx.Done()
}
