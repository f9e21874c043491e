package parquetjson

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sink "source-sqs/internal/format/parquet"
	"source-sqs/internal/table"
)

func run(t *testing.T, variable string, args ...string) {
	t.Helper()
	program := os.Getenv(variable)
	if program == "" {
		t.Skipf("set %s to the path of its program, or run .ci/run", variable)
	}
	if out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func load(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func linesOf(t *testing.T, path string) []string {
	return strings.FieldsFunc(string(load(t, path)), func(c rune) bool { return c == '\n' })
}

func TestFilesOfPyArrowAndPolars(t *testing.T) {
	folder := t.TempDir()
	run(t, "PYTHON", "testdata/write.py", folder)
	paths, _ := filepath.Glob(filepath.Join(folder, "*.parquet"))
	if len(paths) == 0 {
		t.Fatal("no files were written")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			family, _, _ := strings.Cut(filepath.Base(path), "-")
			want(t, load(t, path), linesOf(t, filepath.Join(folder, family+".jsonl"))...)
		})
	}
}

func TestTypesOfDuckDB(t *testing.T) {
	columns := [][2]string{
		{"-0.05::decimal(4,3)", "-0.050"},
		{"12345678901234.56::decimal(18,2)", "12345678901234.56"},
		{"'-1234567890123456789012345678.0123456789'::decimal(38,10)", "-1234567890123456789012345678.0123456789"},
		{"18446744073709551615::ubigint", "18446744073709551615"},
		{"-128::int", "-128"},
		{"0.1::float", "0.1"},
		{"['nan', 'inf', '-inf', '1e300']::double[]", `["NaN","Infinity","-Infinity",1e+300]`},
		{"['1969-12-31', 'infinity', '-infinity']::date[]", `["1969-12-31","infinity","-infinity"]`},
		{"['01:02:03.000004', '24:00:00']::time[]", `["01:02:03.000004","24:00:00"]`},
		{"'2026-03-01 09:30:00.123'::timestamp_ms", `"2026-03-01T09:30:00.123Z"`},
		{"'9999-12-31 23:59:59.999999'::timestamp", `"9999-12-31T23:59:59.999999Z"`},
		{"'2026-03-01 09:30:00+02'::timestamptz", `"2026-03-01T07:30:00Z"`},
		{"interval '14 months 2 days 3 seconds'", `{"months":14,"days":2,"milliseconds":3000}`},
		{"'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'::uuid", `"f81d4fae-7dec-11d0-a765-00a0c91e6bf6"`},
		{`'{"a": [1.10, null]}'::json`, `{"a":[1.10,null]}`},
		{"'b'::enum('a', 'b')", `"b"`},
		{`'\xFF'::blob`, `"/w=="`},
		{"[map{'k': {x: 1}}, map{}, null]", `[{"k":{"x":1}},{},null]`},
		{"map{[1, 2]: true}", `{"[1,2]":true}`},
	}
	var selected, members []string
	for i, column := range columns {
		name := string(rune('a' + i))
		selected, members = append(selected, column[0]+" AS "+name), append(members, `"`+name+`":`+column[1])
	}
	path := filepath.Join(t.TempDir(), "types.parquet")
	run(t, "DUCKDB", "-c", "COPY (SELECT "+strings.Join(selected, ",")+") TO '"+path+"'")
	want(t, load(t, path), "{"+strings.Join(members, ",")+"}")
}

func TestEncodingsOfDuckDB(t *testing.T) {
	for _, options := range []string{"COMPRESSION snappy", "COMPRESSION lz4", "COMPRESSION zstd, PARQUET_VERSION v2"} {
		path := filepath.Join(t.TempDir(), "rows")
		run(t, "DUCKDB", "-c", `CREATE TABLE t AS SELECT n, hash(n) AS h, n + 0.5::double AS f, md5(n::text) AS s, n % 7 AS few,
			CASE WHEN n % 5 > 0 THEN {a: range(n % 3)} END AS o FROM range(5000) r(n);
			COPY t TO '`+path+`.json'; COPY t TO '`+path+`.parquet' (ROW_GROUP_SIZE 2048, `+options+`)`)
		want(t, load(t, path+".parquet"), linesOf(t, path+".json")...)
	}
}

func fileOfTheSink(t *testing.T, schema *sink.Schema, row table.Row, fingerprints []byte) []byte {
	t.Helper()
	encoder := schema.NewEncoder()
	if err := encoder.Add(row); err != nil {
		t.Fatal(err)
	}
	finished, err := encoder.Finish(fingerprints)
	if err != nil {
		t.Fatal(err)
	}
	file, err := io.ReadAll(finished)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAFileOfTheSink(t *testing.T) {
	schema, err := sink.NewSchema(nil, true)
	if err != nil {
		t.Fatal(err)
	}
	row := table.Row{ID: "orders/1", Queue: "orders", Time: time.Unix(7, 0), Document: []byte(`{"a":[1]}`)}
	file := fileOfTheSink(t, schema, row, nil)
	got := strings.Join(rowsOf(t, file), "\n")
	for _, member := range []string{`"_document":{"a":[1]}`, `"_id":"orders/1"`, `"_time":"1970-01-01T00:00:07Z"`} {
		if !strings.Contains(got, member) {
			t.Errorf("%s lacks %s", got, member)
		}
	}
}

func TestAVariantIsRejected(t *testing.T) {
	path := filepath.Join(t.TempDir(), "variant.parquet")
	run(t, "DUCKDB", "-c", "COPY (SELECT {email: 'a@x'}::variant AS v) TO '"+path+"'")
	want(t, load(t, path), `!"v", of the type VARIANT`)
}

func TestAFileOfTheSinkWithListsAndFingerprints(t *testing.T) {
	schema, err := sink.NewSchema(map[string]table.Spec{"days": {Type: "list<date>"}}, false)
	if err != nil {
		t.Fatal(err)
	}
	row := table.Row{ID: "orders/1", Queue: "orders", Time: time.Unix(7, 0), Document: []byte(`{"days":["2027-01-31",null]}`)}
	want(t, fileOfTheSink(t, schema, row, make([]byte, sink.FingerprintBytes)),
		`{"_id":"orders/1","_queue":"orders","_time":"1970-01-01T00:00:07Z","days":["2027-01-31",null]}`)
}
