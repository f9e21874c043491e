package simulation

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/google/uuid"

	"source-sqs/capture"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
	"source-sqs/tests/simulation/check"
)

// newRunner makes the stages as packages pipeline and flow do. All processes share it, since compiling the
// sinks' filters takes longer than most of them run.
func (w *world) newRunner() *stage.Runner {
	options := stage.Options{S3: payloadStore{w}.client(), DeadLetters: w.deadLetters, RejectionLimit: w.rejectionLimit}
	for i, s := range w.sinks {
		rule := stage.SinkRule{Name: strconv.Itoa(i), Queues: s.queues}
		if s.filter {
			rule.Filter = filterOn(fmt.Sprintf(".sinks[%d]", i))
		}
		options.Sinks = append(options.Sinks, rule)
	}
	runner, err := stage.NewRunner(options)
	w.must(err)
	return runner
}

// openSinks connects the sinks as package pipeline does.
func (p *process) openSinks() capture.Sink {
	layer := sink.Options{MaxRetries: p.maxRetries}
	var letters capture.Sink
	if p.deadLetters {
		layer.DeadLetters = deadLetterStore{p}
		letters = sink.NewRejects(sink.Options{DeadLetters: layer.DeadLetters})
	}
	var sinks []sink.Named
	for i := range p.sinks {
		layer.Name = strconv.Itoa(i)
		sinks = append(sinks, sink.Named{Name: layer.Name, Sink: sink.New(p.openDestination(i), layer)})
	}
	return sink.NewRouter(sinks, letters)
}

func (p *process) openDestination(number int) sink.Destination {
	d := destination{p, p.sinks[number], number}
	switch {
	case d.dedupe:
		return newBucket(d)
	case d.table:
		return table{d, map[uuid.UUID]bool{}}
	}
	return d
}

// A destination is a simulated store of documents.
type destination struct {
	*process
	sinkPlan
	sink int
}

func (d destination) Traits() sink.Traits       { return d.traits }
func (destination) Check(context.Context) error { return nil }
func (destination) Close() error                { return nil }

func (d destination) Write(ctx context.Context, batch *sink.Batch) error {
	_, err := d.attempt(ctx, batch)
	return err
}

// attempt plays out one write of a batch, and returns its documents with their outcomes.
func (d destination) attempt(ctx context.Context, batch *sink.Batch) ([]check.Document, error) {
	documents := d.documentsOf(batch)
	if err := d.write(ctx, d.sinkPlan, check.Write{Documents: documents}, nil); err != nil {
		return nil, err
	}
	for i, document := range documents {
		switch document.Outcome {
		case check.Failed:
			batch.Records[i].Fail(errStore)
		case check.Rejected:
			batch.Records[i].Fail(&reject.Error{Status: 400, Detail: "it is poison"})
		}
	}
	return documents, nil
}

func (d destination) documentsOf(batch *sink.Batch) (documents []check.Document) {
	for line := range bytes.Lines(batch.Lines()) {
		documents = append(documents, d.identify(d.sink, batch.Records[len(documents)].ID(), line))
	}
	return documents
}

type deadLetterStore struct{ *process }

func (s deadLetterStore) Write(ctx context.Context, letters []sink.Letter) error {
	write := check.Write{DeadLetter: true}
	for _, letter := range letters {
		number, err := strconv.Atoi(letter.Sink)
		if err != nil {
			number = check.NoSink
		}
		write.Documents = append(write.Documents, s.identify(number, letter.ID, letter.Document))
	}
	return s.write(ctx, sinkPlan{batchMode: atomic, faults: s.letters}, write, nil)
}
