// These tests query what a capture stores in folders and in S3, with DuckDB.
package lake_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func findPython(t *testing.T) string {
	t.Helper()
	path := os.Getenv("PYTHON")
	if path == "" {
		t.Skip("needs PyArrow, Polars and PyIceberg: set PYTHON to a Python that has them, or run .ci/run")
	}
	return path
}

// A duckDB is the DuckDB command-line program.
type duckDB struct {
	t    *testing.T
	path string
}

func findDuckDB(t *testing.T) duckDB {
	t.Helper()
	path := os.Getenv("DUCKDB")
	if path == "" {
		t.Skip("needs DuckDB: set DUCKDB to the path of its program, or run .ci/run")
	}
	return duckDB{t: t, path: path}
}

// query runs SQL in a folder, and returns the result as CSV without a header.
func (d duckDB) query(dir, sql string) string {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), harness.Timeout)
	defer cancel()
	// Downloading an extension would need the network.
	cmd := exec.CommandContext(ctx, d.path, "-csv", "-noheader", "-bail", "-c", "SET autoinstall_known_extensions = false; "+sql)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + d.t.TempDir(), "TZ=UTC"}, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		d.t.Fatalf("%v from:\n%s\n%s", err, sql, stderr.String())
	}
	return strings.TrimSpace(strings.ReplaceAll(string(stdout), "\r\n", "\n"))
}

// A store is a folder or a bucket.
type store struct {
	url      string // ends with a slash
	options  string // more members of the sink's JSON object, each after a comma
	put      func(name string, content []byte)
	download func() (dir string) // returns a folder with everything that is stored
}

// sink returns the members of a sink's JSON object, for a path within the store.
func (s store) sink(path string) string { return fmt.Sprintf(`"url":%q%s`, s.url+path, s.options) }

func newFolder(t *testing.T) store {
	dir := t.TempDir()
	return store{
		url:      "file:" + dir + "/",
		put:      func(name string, content []byte) { writeFile(t, filepath.Join(dir, name), content) },
		download: func() string { return dir },
	}
}

func newBucket(t *testing.T) store {
	server := buckettest.Start(t)
	endpoint, _ := harness.ServeWithOutages(t, server.Handler)
	return store{
		url:     "s3://" + buckettest.Name + "/",
		options: fmt.Sprintf(`,"endpoint":%q`, endpoint),
		put:     func(name string, content []byte) { server.Put(name, string(content)) },
		// DuckDB reads S3 only with an extension, which it would have to download.
		download: func() string {
			dir := t.TempDir()
			for _, key := range server.Keys() {
				writeFile(t, filepath.Join(dir, key), []byte(server.Get(key)))
			}
			return dir
		},
	}
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.Must(t, os.WriteFile(path, content, 0o600))
}

// wantOnlyFinishedFiles checks that nothing unfinished or damaged is left in a folder.
func (d duckDB) wantOnlyFinishedFiles(dir string) {
	d.t.Helper()
	if left := d.query(dir, `SELECT file FROM glob('**') WHERE NOT regexp_matches(file, '\.(parquet|jsonl|jsonl\.gz)$')`); left != "" {
		d.t.Errorf("these files are not finished:\n%s", left)
	}
}
