package sinks_test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"source-sqs/tests/harness"
)

// startPgBouncer returns the URL of a pooler in transaction mode. It has two connections to the server, so its clients share them.
func startPgBouncer(t *testing.T, server url.URL) string {
	t.Helper()
	program := os.Getenv("PGBOUNCER")
	if program == "" {
		t.Skip("needs PgBouncer: set PGBOUNCER to the path of the program, or run .ci/run")
	}
	address := harness.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	password, _ := server.User.Password()
	settings := fmt.Sprintf(`[databases]
pooled = host=%s port=%s dbname=%s user=%s password=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
`, server.Hostname(), server.Port(), server.Path[1:], server.User.Username(), password, port)
	if os.Geteuid() == 0 { // which it refuses to run as
		settings += "user = nobody\n"
	}
	file := filepath.Join(t.TempDir(), "pgbouncer.ini")
	harness.Must(t, os.WriteFile(file, []byte(settings), 0o600))

	cmd := exec.CommandContext(t.Context(), program, file)
	harness.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	harness.Eventually(t, "PgBouncer to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "postgres://any@" + address + "/pooled?sslmode=disable"
}

func TestPostgresWorksThroughPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	const keys = 500
	p, server := harness.NewPostgres(t), harness.Embedded(t)
	pooled := startPgBouncer(t, p.URL)
	plain, changes := server.CreateQueue("plain").Fill(keys), server.CreateQueue("changes")
	for key := range keys {
		changes.SendNumbered(fmt.Sprintf(`"id":%d,"seq":2,"total":2,"gone":%t`, key, key%2 == 0), fmt.Sprintf(`"id":%d,"seq":1,"total":1`, key))
	}
	config := harness.WriteConfig(t, `advanced: {endpoint: %q}
bindings: [{queueUrl: plain}, {queueUrl: changes, key: .id, version: .seq, deleteWhen: .gone? == true}]
sink: {url: %q, infer_columns: true, flush_bytes: 4096}
`, server.Endpoint, pooled+"&table="+p.Schema+".%{queue}")

	server.SourceSQS("capture", "--config", config, "--drain").Run(t).WantStatus(0)

	plain.WantLeft(0)
	changes.WantLeft(0)
	got := p.Strings("SELECT count(n)::text FROM plain UNION ALL SELECT count(*) || ' ' || sum(total) FROM changes")
	if want := []string{"500", "250 500"}; !slices.Equal(got, want) {
		t.Errorf("the tables have %q, want %q", got, want)
	}
}
