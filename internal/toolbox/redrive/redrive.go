// Package redrive decides which of a queue's messages a redrive moves, and where to. The engine moves them.
package redrive

import (
	"context"
	"errors"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/message"
)

// errMatched stops the stages at the first document that passes the filter.
var errMatched = errors.New("a document matches")

// A Chooser chooses the messages to move. It is safe for concurrent use.
type Chooser struct {
	// Binding has the filter, and the stages that make the documents which the filter sees.
	Binding message.Binding
	// Sources is nil if the user has named the target.
	Sources *Sources
}

// Choose reports whether any of a message's documents passes the filter. It fails for a message that has nowhere to go.
func (c Chooser) Choose(ctx context.Context, m *document.Message) (chosen bool, err error) {
	if chosen, err = c.matches(ctx, m); chosen && c.Sources != nil {
		_, err = c.Sources.Route(ctx, m)
	}
	return chosen, err
}

func (c Chooser) matches(ctx context.Context, m *document.Message) (bool, error) {
	if c.Binding.Filter == "" {
		return true, nil
	}
	var rejection error
	err := c.Binding.Run(ctx, c.Binding.QueueURL, m, func(part *message.Part) error {
		if part.Rejection == nil {
			return errMatched
		}
		rejection = (new(*part.Rejection))
		return nil
	})
	switch {
	case errors.Is(err, errMatched):
		return true, nil
	case err != nil:
		return false, err
	}
	return false, rejection
}

// Totals count the messages that a redrive has seen.
type Totals struct {
	Moved   int64 `json:"moved"`
	Skipped int64 `json:"skipped"` // by the filter, or held back
	Failed  int64 `json:"failed"`

	HeldBack int64 `json:"heldBack"` // chosen, but behind a message of their FIFO group that stays
	Arrived  int64 `json:"arrived"`  // sent after the start, and so in none of the other counts
}

// TotalsOf reads the totals from the engine's figures.
func TotalsOf(stats capture.QueueStats) Totals {
	skipped := stats.NotChosen + stats.HeldBack
	return Totals{
		Moved: stats.Committed, Skipped: skipped, Failed: stats.Left - skipped - stats.SentLate,
		HeldBack: stats.HeldBack, Arrived: stats.SentLate,
	}
}
