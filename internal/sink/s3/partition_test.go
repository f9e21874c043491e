package s3sink

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/format/recording"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
	"source-sqs/tests/buckettest"
	"source-sqs/tests/sinktest"
)

func TestAGroupThatReturnsToAPartitionGivesRecordingsInOrder(t *testing.T) {
	server := buckettest.Start(t)
	d, err := New(server.Account.S3(connect.Access{}), buckettest.Name, "%{queue}/%{yyyy}/%{.p}", config.Sink{Format: config.FormatRaw}, logrus.New())
	if err != nil {
		t.Fatal(err)
	}
	var items []capture.Item
	receipt := make(sinktest.Receipt, 4)
	for n, value := range []string{"x", "x", "../y", "x"} {
		items = append(items, capture.Item{
			QueueURL: "http://127.0.0.1/1/q.fifo", Group: "g", Document: fmt.Appendf(nil, `{"p":%q}`, value), Meta: stage.Meta{Time: time.Unix(0, 0)},
			Message: &document.Message{ID: fmt.Sprint(n), Body: []byte(value)}, Receipt: receipt,
		})
	}
	s := sink.New(d, sink.Options{})
	if err := s.Write(t.Context(), items); err != nil {
		t.Fatal(err)
	}
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}

	var got []string
	for _, key := range slices.Sorted(slices.Values(server.Keys())) {
		reader, err := recording.NewFileReader(strings.NewReader(server.Get(key)), "messages")
		if err != nil {
			t.Fatal(err)
		}
		object := []string{path.Dir(key)}
		for m, err := reader.Read(); err == nil; m, err = reader.Read() {
			object = append(object, *m.MessageId)
		}
		got = append(got, strings.Join(object, " "))
	}
	if want := []string{"q.fifo/1970/%2E.%2Fy 2", "q.fifo/1970/x 0 1", "q.fifo/1970/x 3"}; !slices.Equal(got, want) {
		t.Errorf("the objects are %q, want %q", got, want)
	}
}

func TestEachQueuesPrefixIsSearchedOnceForATable(t *testing.T) {
	server := buckettest.Start(t)
	server.Put("lake/orders/metadata/v1.metadata.json", "{}")
	d, err := New(server.Account.S3(connect.Access{}), buckettest.Name, "lake/%{queue}", config.Sink{}, logrus.New())
	if err != nil {
		t.Fatal(err)
	}
	write := func(queue string) error {
		batch := batchAt(time.Unix(0, 0))
		batch.Records[0].QueueURL = "http://127.0.0.1/1/" + queue
		return d.Write(t.Context(), batch)
	}
	if err := errors.Join(write("sales"), write("sales")); err != nil || len(server.Requests()) != 3 {
		t.Errorf("two writes took %d requests, and gave %v", len(server.Requests()), err)
	}
	if err := write("orders"); !sink.IsPermanent(err) || len(server.Keys()) != 3 {
		t.Errorf("the table's queue gave %v, and the bucket has %v", err, server.Keys())
	}
}
