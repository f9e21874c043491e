package s3sink

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/format/parquet"
	"source-sqs/internal/sink"
	"source-sqs/internal/table"
	"source-sqs/tests/buckettest"
)

func TestEachPartitionIsOneParquetObjectEvenAfterARetry(t *testing.T) {
	server := buckettest.Start(t)
	c := config.Sink{Format: config.FormatParquet, Columns: map[string]table.Spec{"n": {Type: "integer"}}}
	d, err := New(server.Account.S3(connect.Access{}), buckettest.Name, "p=%{.p}", c, logrus.New())
	if err != nil {
		t.Fatal(err)
	}
	batch := new(sink.Batch)
	for _, document := range []string{`{"p":"a","n":1}`, `{"p":"b","n":2}`, `{"p":"c","n":"x"}`, `{"p":"a","n":3}`} {
		batch.Records = append(batch.Records, &sink.Record{Document: []byte(document)})
	}
	for range 2 {
		if err := d.Write(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, key := range slices.Sorted(slices.Values(server.Keys())) {
		object, text := strings.NewReader(server.Get(key)), path.Dir(key)+path.Ext(key)
		if err := parquet.ReadDocuments(object, object.Size(), func(document []byte) error {
			text += " " + string(document)
			return nil
		}); err != nil {
			t.Fatal(err)
		}
		got = append(got, text)
	}
	if want := []string{`p=a.parquet {"p":"a","n":1} {"p":"a","n":3}`, `p=b.parquet {"p":"b","n":2}`}; !slices.Equal(got, want) {
		t.Errorf("the objects are %q, want %q", got, want)
	}
	if batch.Records[2].Failure() == nil {
		t.Error("the document that was left out counts as stored")
	}
}
