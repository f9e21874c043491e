package s3sink

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/config"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/tests/buckettest"
	"source-sqs/tests/sinktest"
)

// rejecting is a destination that makes every document a dead letter.
type rejecting struct{ sink.Destination }

func (rejecting) Write(context.Context, *sink.Batch) error { return reject.New("refused") }

func TestA501EndsTheSinkAndCommitsNothing(t *testing.T) {
	server := buckettest.Start(t)
	server.Refuse(http.MethodPut, http.StatusNotImplemented, "NotImplemented")
	letters, err := deadletter.NewWriter(server.Account, config.DLQ{URL: "s3://" + buckettest.Name + "/letters"}, "shop")
	if err != nil {
		t.Fatal(err)
	}
	d := open(t, server, buckettest.Name)
	for name, destination := range map[string]sink.Destination{"documents": d, "dead letters": rejecting{d}} {
		s, receipt := sink.New(destination, sink.Options{DeadLetters: letters}), make(sinktest.Receipt, 1)
		if err := s.Write(t.Context(), []capture.Item{{Document: []byte("{}"), Message: &document.Message{}, Receipt: receipt}}); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		if err := s.Close(ctx); !strings.Contains(fmt.Sprint(err), "does not support") || len(receipt) != 0 {
			t.Errorf("%s: got %v, and %d receipts", name, err, len(receipt))
		}
		cancel()
	}
}
