package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"source-sqs/document"
	"source-sqs/internal/format"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
)

// A Preview shows what a capture would make of one queue's messages. It is not safe for concurrent use.
type Preview struct {
	Stages *stage.Stages
	Sinks  []destinations.Target // in the runner's order, for Explain; none is opened
	// OnRejection is called by Documents for each document that a stage rejects.
	OnRejection func(error)

	Totals PeekTotals
}

// A Source is a message, or a file that stands for the object that it announces.
type Source struct {
	Message *document.Message
	File    *format.Input
	Masked  []string // the names that a recording says are masked in the message
}

func (p *Preview) run(ctx context.Context, from Source) iter.Seq2[*stage.Result, error] {
	if from.File != nil {
		return p.Stages.RunFile(ctx, from.Message, *from.File)
	}
	if from.Masked != nil {
		return p.Stages.Resume(ctx, &stage.Stored{Message: *from.Message, Masked: from.Masked})
	}
	return p.Stages.Run(ctx, from.Message)
}

// PeekTotals count what the messages have given so far. Each piece of a message is in one of them.
type PeekTotals struct {
	Documents int64 `json:"documents"`
	Dropped   int64 `json:"dropped"` // by a filter, a transform or a routing key
	Rejected  int64 `json:"rejected"`
}

// ErrEnough may be returned by a caller's function to stop early. It is passed on unchanged.
var ErrEnough = errors.New("enough has been shown")

// Documents calls emit with each document that the stages make of a message. The document is valid only during the call.
func (p *Preview) Documents(ctx context.Context, from Source, emit func(doc []byte) error) error {
	m := from.Message
	if !matchesRoutingKey(p.Stages, m) {
		p.Totals.Dropped++
		return nil
	}
	for result, err := range p.run(ctx, from) {
		switch {
		case err != nil:
		case result.DroppedBy != "":
			p.Totals.Dropped++
		case result.Failure != nil:
			p.Totals.Rejected++
			p.OnRejection(fmt.Errorf("message %s: %w", m.ID, result.Failure))
		default:
			p.Totals.Documents++
			err = emit(p.Stages.Showable(result))
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func matchesRoutingKey(stages *stage.Stages, m *document.Message) bool {
	return sqsmodel.NewRoutingFilter(stages.Binding.RoutingKeys).Matches(m)
}
