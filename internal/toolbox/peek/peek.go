// Package peek shows what a capture would make of messages. It writes to no sink.
package peek

import (
	"context"
	"errors"
	"fmt"

	"source-sqs/document"
	"source-sqs/internal/message"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sink/fanout"
	"source-sqs/internal/sqs/sqsmodel"
)

// A Preview is one binding's stages and the sinks that they feed. It is not safe for concurrent use.
type Preview struct {
	Binding message.Binding
	Sinks   []Sink
	// OnRejection is called by Documents for each document that a stage rejects.
	OnRejection func(error)

	Totals Totals
}

// A Sink is a sink that has not been opened.
type Sink struct {
	Target destinations.Target
	Branch fanout.Branch
}

// Totals count what the messages have given so far.
type Totals struct {
	Documents int64 `json:"documents"`
	Dropped   int64 `json:"dropped"` // by a filter, a transform or a routing key
	Rejected  int64 `json:"rejected"`
}

func (t *Totals) add(part *message.Part) {
	switch {
	case part.Rejection != nil:
		t.Rejected++
	case part.DroppedBy != "":
		t.Dropped++
	default:
		t.Documents++
	}
}

// ErrEnough may be returned by a caller's function to stop early. It is passed on unchanged.
var ErrEnough = errors.New("enough has been shown")

// Documents calls emit with each document that the stages make of a message. The document is valid only during the call.
func (p *Preview) Documents(ctx context.Context, m *document.Message, emit func(doc []byte) error) error {
	if !p.matchesRoutingKey(m) {
		p.Totals.Dropped++
		return nil
	}
	return p.Binding.Trace(ctx, p.Binding.QueueURL, m, func(part *message.Part) error {
		switch p.Totals.add(part); {
		case part.Rejection != nil:
			p.OnRejection(fmt.Errorf("message %s: %w", m.ID, (part.Rejection)))
		case part.DroppedBy == "":
			return emit(part.Document)
		}
		return nil
	})
}

func (p *Preview) matchesRoutingKey(m *document.Message) bool {
	return sqsmodel.NewRoutingFilter(p.Binding.RoutingKeys).Matches(m)
}
