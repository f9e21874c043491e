package replay

import (
	"context"
	"errors"
	"fmt"
	"unique"

	"source-sqs/capture"
	"source-sqs/internal/deadletter"
)

// LetterTotals count what a replay of dead letters has done so far. Each letter that was read is stored, refused, dropped or unconfirmed.
type LetterTotals struct {
	Files       int `json:"files"`
	Stored      int `json:"stored"`
	Refused     int `json:"refused"`
	Dropped     int `json:"dropped"` // in whole or in part, by a filter or transform
	Removed     int `json:"removed"` // files
	Unreadable  int `json:"unreadable"`
	Unconfirmed int `json:"unconfirmed,omitempty"`
	Unremoved   int `json:"-"` // files that were replayed, but could not be removed
}

// Letters is the replay of dead letters. It takes the files one after another, in the order in which they were written.
type Letters struct {
	driver
	Walk   *deadletter.Walk // is told of each refusal
	Totals LetterTotals
	remove bool

	replayed []deadletter.File // wait to be removed
	collided bool

	// rerun has each message that went through all the stages again, with its outcome.
	rerun map[digest]error
	// givenToRaw has each message and raw sink that it was written to, since the letters of its parts all hold it.
	givenToRaw map[digest]bool
	// indexOf maps each ID chosen by another program to its original index, for letters that go to an index.
	indexOf map[digest]unique.Handle[string]
}

// NewLetters returns a replay that is ready to run once. With remove, it deletes a file if every one of its letters was stored.
func NewLetters(walk *deadletter.Walk, c Config, remove bool) *Letters {
	return &Letters{
		driver: newDriver(c), Walk: walk, remove: remove,
		rerun: map[digest]error{}, givenToRaw: map[digest]bool{}, indexOf: map[digest]unique.Handle[string]{},
	}
}

// Run replays the letters to the router.
func (r *Letters) Run(ctx context.Context, router capture.Sink) error {
	r.router = router
	for _, file := range r.Walk.Files {
		if err := r.Walk.Visit(ctx, file, func(file deadletter.File, content *deadletter.Content) error {
			return r.replayFile(ctx, &letterFile{File: file, content: content})
		}); err != nil {
			return err
		}
		// Once IDs can collide, keep the files until the end, so that a rerun still detects the collision.
		if len(r.indexOf) == 0 {
			r.removeReplayed(ctx)
		}
	}
	if !r.collided {
		r.removeReplayed(ctx)
	}
	return nil
}

// Finish completes the totals. Call it once the sinks are closed.
func (r *Letters) Finish(context.Context) {
	r.reportRest()
	r.Totals.Unreadable = r.Walk.Unreadable
}

func (r *Letters) replayFile(ctx context.Context, file *letterFile) error {
	r.Totals.Files++
	before := r.Totals.Stored
	err := file.content.Each(ctx, func(entry deadletter.Entry) error {
		l := newLetter(file, entry)
		items, outcome, err := r.prepare(ctx, l)
		if err != nil {
			return err
		}
		return r.add(ctx, groupOf(&l.stored), items, outcome, r.reporter(file, entry.Position))
	})
	if err == nil {
		err = r.flush(ctx)
	}
	if err == nil && r.remove && r.Totals.Stored-before == file.content.Len {
		r.replayed = append(r.replayed, file.File)
	}
	return err
}

// reporter returns what counts a letter's outcome. It does not hold on to the letter.
func (r *Letters) reporter(file *letterFile, position int) func(error) {
	return func(outcome error) {
		switch {
		case outcome == nil:
			r.Totals.Stored++
		case errors.Is(outcome, errDropped):
			r.Totals.Dropped++
		case errors.Is(outcome, errUnconfirmed):
			r.Totals.Unconfirmed++
		default:
			r.Totals.Refused++
			r.collided = r.collided || errors.Is(outcome, errCollision)
			r.Walk.Report(fmt.Errorf("letter %d of %s was not stored: %w", position, file.URL, outcome))
		}
	}
}

func (r *Letters) removeReplayed(ctx context.Context) {
	for _, file := range r.replayed {
		if err := r.Walk.Reader.Remove(ctx, file); err != nil {
			r.Totals.Unremoved++
			r.Walk.Report(err)
		} else {
			r.Totals.Removed++
		}
	}
	r.replayed = nil
}
