package postgres_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/sink"
	"source-sqs/tests/harness"
	"source-sqs/tests/sinktest"
)

func TestABadTableHoldsUpOnlyItsOwnQueue(t *testing.T) {
	const rounds = 12 // more than there are writers
	p := harness.NewPostgres(t)
	p.Exec("CREATE TABLE bad (_id text PRIMARY KEY, _queue text, _time timestamptz)")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s := sink.New(open(p, "", nil), sink.Options{})
	good, bad := make(sinktest.Receipt, rounds), make(sinktest.Receipt, rounds)
	send := func(queue string, n int, receipt sinktest.Receipt) error {
		return s.Write(ctx, []capture.Item{{QueueURL: "http://sqs.invalid/1/" + queue, Document: []byte("{}"), Message: &document.Message{ID: fmt.Sprint(n)}, Receipt: receipt}})
	}
	await := func(results <-chan error) {
		t.Helper()
		select {
		case err := <-results:
			harness.Must(t, err)
		case <-ctx.Done():
			t.Fatal("a document is not stored")
		}
	}
	sent := make(chan error, rounds)
	harness.Must(t, send("bad", rounds, make(sinktest.Receipt, 1)))
	for n := range rounds {
		go func() { sent <- send("bad", n, bad) }()
		harness.Must(t, send("good", n, good))
		await(good)
	}
	harness.WantText(t, fmt.Sprint(s.LastError()), `"bad"`, "ADD COLUMN")
	if len(bad) > 0 || len(sent) == rounds {
		t.Errorf("of the bad table's documents, %d are settled and %d were taken", len(bad), len(sent))
	}

	p.Exec("ALTER TABLE bad ADD _document jsonb")
	for range rounds {
		await(sent)
		await(bad)
	}
	harness.Must(t, s.Close(ctx))
	harness.Must(t, s.LastError())
	wantRows(p, "SELECT count(*)::text FROM bad UNION ALL SELECT count(*)::text FROM good", fmt.Sprint(rounds+1), fmt.Sprint(rounds))
}
