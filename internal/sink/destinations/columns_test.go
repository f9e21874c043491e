package destinations

import (
	"fmt"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/table"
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
	} {
		problems := Check(config.File{Sink: c.sink})
		if len(problems) != min(1, len(c.want)) || !strings.Contains(fmt.Sprint(problems), c.want) {
			t.Errorf("%+v gives %v, want %q", c.sink, problems, c.want)
		}
	}
}
