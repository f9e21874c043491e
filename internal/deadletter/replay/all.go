package replay

import (
	"context"
	"errors"
	"fmt"

	"source-sqs/internal/deadletter"
)

// Totals count what a replay has done so far.
type Totals struct {
	Files      int `json:"files"`
	Stored     int `json:"stored"`
	Refused    int `json:"refused"`
	Dropped    int `json:"dropped"` // in whole or in part, by a filter or transform
	Removed    int `json:"removed"`
	Unreadable int `json:"unreadable"`
	Unremoved  int `json:"-"` // files that were replayed, but could not be removed
}

// All replays the files of a walk, to which it reports each refusal.
// With remove, it deletes a file if every one of its letters was stored.
func (r *Replay) All(ctx context.Context, walk *deadletter.Walk, remove bool) (totals Totals, err error) {
	var replayed []deadletter.File
	collided := false
	removeReplayed := func() {
		for _, file := range replayed {
			if err := walk.Reader.Remove(ctx, file); err != nil {
				totals.Unremoved++
				walk.Report(err)
			} else {
				totals.Removed++
			}
		}
		replayed = nil
	}
	replayFile := func(file deadletter.File, content *deadletter.Content) error {
		stored, err := r.File(ctx, file.Name(), content, func(refusal Refusal) {
			if !isFailure(refusal.Reason) {
				totals.Dropped++
				return
			}
			totals.Refused++
			collided = collided || errors.Is(refusal.Reason, errCollision)
			walk.Report(fmt.Errorf("letter %d of %s was not stored: %w", refusal.Position, file.URL, refusal.Reason))
		})
		totals.Files++
		totals.Stored += stored
		if err == nil && remove && stored == content.Len {
			replayed = append(replayed, file)
		}
		return err
	}
	for _, file := range walk.Files {
		if err = walk.Visit(ctx, file, replayFile); err != nil {
			break
		}
		// Once IDs can collide, keep the files until the end, so that a rerun still detects the collision.
		if len(r.indexOf) == 0 {
			removeReplayed()
		}
	}
	if err == nil && !collided {
		removeReplayed()
	}
	totals.Unreadable = walk.Unreadable
	return totals, err
}
