package destinations

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/table"
	"source-sqs/spec"
)

func TestParquetOptions(t *testing.T) {
	const parquet = config.FormatParquet
	type specs = map[string]table.Spec
	valid := specs{"n": {Type: "integer"}}
	for _, c := range []struct {
		sink config.Sink
		want string
	}{
		{config.Sink{URL: "file:out", Format: parquet, Columns: valid}, ""},
		{config.Sink{URL: "s3://lake/a", Format: parquet, Columns: valid}, ""},
		{config.Sink{URL: "file:out", Columns: valid}, "only with format parquet"},
		{config.Sink{URL: "s3://lake/a", Format: config.FormatRaw, Columns: valid}, "only with format parquet"},
		{config.Sink{URL: "-", Format: parquet}, "cannot be parquet"},
		{config.Sink{URL: "s3://lake/a", Format: parquet, Gzip: true}, "zstd"},
		{config.Sink{URL: "file:out", Format: parquet, RollBytes: 1}, "use flush_bytes"},
		{config.Sink{URL: "file:out", Format: parquet, RollAge: 1}, "use flush_age"},
		{config.Sink{URL: "file:out", Format: parquet, Columns: specs{"n": {Type: "int"}}}, "must be string"},
		{config.Sink{URL: "file:out", Format: parquet, Columns: specs{"n": valid["n"], "N": valid["n"]}}, "letter case"},
		{config.Sink{URL: "s3://lake/a", Format: parquet, Columns: valid, KeepDocument: new(false)}, ""},
		{config.Sink{URL: "file:out", Format: parquet, KeepDocument: new(false)}, "without columns"},
		{config.Sink{URL: "file:out", KeepDocument: new(false)}, "only with format parquet"},
		{config.Sink{URL: "file:out", Format: parquet, InferColumns: new(true)}, "peek --print-columns"},
		{config.Sink{URL: "s3://lake/a", InferColumns: new(true)}, "peek --print-columns"},
	} {
		problems := Check(config.File{Sink: c.sink})
		if len(problems) != min(1, len(c.want)) || !strings.Contains(fmt.Sprint(problems), c.want) {
			t.Errorf("%+v gives %v, want %q", c.sink, problems, c.want)
		}
	}
}

func TestDeletesNeedAColumnWithoutTheDocument(t *testing.T) {
	for column, accepted := range map[table.Spec]bool{
		{Type: "string", From: "._meta.op"}:  true,
		{Type: "json", From: "._meta"}:       true,
		{Type: "boolean", From: "._meta.op"}: false,
		{Type: "string"}:                     false,
	} {
		file := config.File{Sink: config.Sink{URL: "file:out", Format: config.FormatParquet, KeepDocument: new(false), Columns: map[string]table.Spec{"op": column}}}
		file.Bindings = []spec.Binding{{QueueURL: "changes", Key: ".id", DeleteWhen: ".gone"}}
		if problems := Check(file); (len(problems) == 0) != accepted {
			t.Errorf("%+v gives %v", column, problems)
		}
	}
}
