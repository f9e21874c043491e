package simulation

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"source-sqs/capture"
	"source-sqs/internal/jq"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fanout"
	"source-sqs/tests/simulation/check"
)

// compileFilters compiles the sinks' filters once for all processes, since that takes longer than most of them run.
func (w *world) compileFilters() {
	for i, s := range w.sinks {
		if s.filter {
			var err error
			w.filters[i], err = jq.Compile(jq.Source{Filter: filterOn(fmt.Sprintf(".sinks[%d]", i)), KeepStamps: true})
			w.must(err)
		}
	}
}

// openSinks connects the sinks as package pipeline does, and adds what they need to the engine's options.
func (p *process) openSinks(options *capture.Options) capture.Sink {
	layer := sink.Options{MaxRetries: p.maxRetries}
	if p.deadLetters {
		layer.DeadLetters = deadLetterStore{p}
		options.Rejects = sink.NewRejects(false, sink.Options{DeadLetters: layer.DeadLetters})
	}
	var branches []fanout.Branch
	for i, s := range p.sinks {
		layer.Name = strconv.Itoa(i)
		branches = append(branches, fanout.Branch{Name: layer.Name, Queues: s.queues, Program: p.filters[i], Sink: sink.New(p.openDestination(i), layer)})
	}
	if len(branches) == 1 {
		return branches[0].Sink
	}
	router := fanout.New(branches, fanout.Options{Rejects: options.Rejects})
	options.Pool = router.Route
	return router
}

func (p *process) openDestination(number int) sink.Destination {
	d := destination{p, p.sinks[number], number}
	if d.dedupe {
		return newBucket(d)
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
	documents := d.documentsOf(batch)
	if err := d.write(ctx, d.sinkPlan, check.Write{Documents: documents}, nil); err != nil {
		return err
	}
	for i, document := range documents {
		switch document.Outcome {
		case check.Failed:
			batch.Records[i].Fail(errStore)
		case check.Rejected:
			batch.Records[i].Fail(&reject.Error{Status: 400, Detail: "it is poison"})
		}
	}
	return nil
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
