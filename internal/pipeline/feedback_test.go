package pipeline

import (
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/sink/destinations"
)

func TestOnlyTheCapturesOwnObjectsAreOutput(t *testing.T) {
	const name = "20270101T100000.000000Z-0b9d6c1e-52a7-4f3b-9c10-7e2d4a8f6b31.jsonl.gz"
	file := config.File{
		Sinks: []config.Sink{{URL: "s3://logs/out/%{yyyy}/", Queues: []string{"in"}}, {URL: "file:out"}},
		DLQ:   config.DLQ{URL: "s3://logs/letters"},
	}
	isOutput := New(file, Options{}).outputMatcher(destinations.Targets(file))
	for _, c := range []struct {
		queue, bucket, key string
		want               bool
	}{
		{"in", "logs", "out/2027/" + name, true},
		{"in", "logs", "letters/dlq-v2-in-stages-2027-01-01T10:00:00Z-0b9d6c1e-52a7-4f3b-9c10-7e2d4a8f6b31.json", true},
		{"other", "logs", "out/2027/" + name, false},
		{"in", "other", "out/2027/" + name, false},
		{"in", "logs", "out/2027/upstream/" + name, false},
		{"in", "logs", "out/2027/export.jsonl.gz", false},
		{"in", "logs", "letters/notes.json", false},
	} {
		if got := isOutput(c.queue, c.bucket, c.key); got != c.want {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}
