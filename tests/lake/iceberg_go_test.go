package lake_test

import (
	"testing"

	icebergio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"source-sqs/tests/harness"
)

func TestIcebergGoReadsEveryRow(t *testing.T) {
	t.Parallel()
	const sent = 25
	url := "iceberg+file:" + t.TempDir()
	captureAll(harness.Embedded(t).CreateQueue("orders").Fill(sent), "--sink", url)

	metadata := infoOf(t, url).Metadata
	loaded, err := table.NewFromLocation(t.Context(), table.Identifier{"orders"}, metadata, icebergio.LoadFSFunc(nil, metadata), nil)
	harness.Must(t, err)
	rows, err := loaded.Scan().ToArrowTable(t.Context())
	harness.Must(t, err)
	defer rows.Release()
	if rows.NumRows() != sent {
		t.Errorf("iceberg-go read %d rows, want %d", rows.NumRows(), sent)
	}
}
