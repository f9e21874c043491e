package triage

import (
	"context"
	"errors"
	"fmt"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/jq"
	"source-sqs/internal/stage"
)

var errPartlyChosen = errors.New("only some of its parts are chosen, and moving those would lose the others: " +
	"choose all or none of them, or use capture, which deletes what its filter drops")

var errHasParent = errors.New("its parts would lose the fields beside their array: merge those in with a transform, as in (. + ._meta.parent | del(._meta.parent))")

// A Chooser chooses the messages that a redrive moves. It is safe for concurrent use.
type Chooser struct {
	// Stages lead to the target as their only sink.
	Stages *stage.Stages
	// Whole is set if a message moves as it was received, and not as its documents.
	Whole bool
	// Edited is set if each document moves as a message, without its _meta.
	Edited bool
	// Transforms is set if the binding or the target has a transform.
	Transforms bool
	// Sources is nil if the user has named the target.
	Sources *Sources
}

// Choose reports whether a message is to be moved. It fails for one that has nowhere to go, or of which any part
// fails a stage. That is known before anything is sent, so a message that stays has sent none of its parts.
func (c Chooser) Choose(ctx context.Context, m *document.Message) (chosen bool, err error) {
	return c.choose(ctx, m, nil)
}

// choose also counts what is changed in the message's documents, unless changes is nil.
func (c Chooser) choose(ctx context.Context, m *document.Message, changes *FieldChanges) (chosen bool, err error) {
	if chosen, err = c.matches(ctx, m, changes); chosen && c.Sources != nil {
		_, err = c.Sources.Route(ctx, m)
	}
	return chosen, err
}

func (c Chooser) matches(ctx context.Context, m *document.Message, changes *FieldChanges) (bool, error) {
	if !matchesRoutingKey(c.Stages, m) {
		return false, nil
	}
	if _, direct := c.Stages.Direct(); direct {
		return true, nil
	}
	var kept, dropped bool
	for result, err := range c.Stages.Run(ctx, m) {
		switch {
		case err != nil:
			return false, err
		case result.DroppedBy != "", result.Rejection != nil && result.Rejection.Stage == stage.Route:
			dropped = true
		case result.Failure != nil && result.Failure.Stage == stage.Filter && jq.IsPathError(result.Failure):
			return false, fmt.Errorf("%w; to skip documents of another shape, put ? after a path", result.Failure)
		case result.Failure != nil:
			return false, result.Failure
		case c.Edited && stage.HasParent(result.Outputs[0].Document):
			return false, errHasParent
		default:
			if kept = true; len(result.Outputs) > 0 {
				changes.compare(result.Input, result.Outputs[0].Document)
			}
		}
	}
	if kept && dropped && !c.Whole {
		return false, errPartlyChosen
	}
	return kept, nil
}

// RedriveTotals count the messages that a redrive has seen.
type RedriveTotals struct {
	Moved   int64 `json:"moved"`
	Skipped int64 `json:"skipped"` // by the filter, or held back
	Failed  int64 `json:"failed"`

	HeldBack int64 `json:"heldBack"` // chosen, but behind a message of their FIFO group that stays
	Arrived  int64 `json:"arrived"`  // sent after the start, and so in none of the other counts
}

// TotalsOf reads the totals from the engine's figures.
func TotalsOf(stats capture.QueueStats) RedriveTotals {
	skipped := stats.NotChosen + stats.HeldBack
	return RedriveTotals{
		Moved: stats.Committed, Skipped: skipped, Failed: stats.Left - skipped - stats.SentLate,
		HeldBack: stats.HeldBack, Arrived: stats.SentLate,
	}
}
