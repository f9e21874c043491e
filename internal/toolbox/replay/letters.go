package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unique"

	"source-sqs/capture"
	"source-sqs/internal/deadletter"
)

// LetterTotals count what a replay of dead letters has done so far. Each letter that was read is stored, refused, dropped or unconfirmed.
type LetterTotals struct {
	Files          int `json:"files"`
	Stored         int `json:"stored"`
	Refused        int `json:"refused"`
	Dropped        int `json:"dropped"` // in whole or in part, by a filter or transform
	Removed        int `json:"removed"` // files
	Unreadable     int `json:"unreadable"`
	LettersRemoved int `json:"lettersRemoved"` // of those stored
	Unconfirmed    int `json:"unconfirmed,omitempty"`
	Unremoved      int `json:"-"` // files from which the stored letters could not be removed
	NotTransformed int `json:"-"` // letters that a sink rejected again, and whose transform was not repeated
}

// LetterOptions say how dead letters are replayed.
type LetterOptions struct {
	Remove bool // take each letter that is stored out of its file
	// SameSinks is set if the sinks are those of the capture, so that a raw one is not sent a message that it has.
	SameSinks bool
}

// Letters is the replay of dead letters. It takes the files one after another, in the order in which they were written.
type Letters struct {
	driver
	Walk    *deadletter.Walk // is told of each refusal
	Totals  LetterTotals
	options LetterOptions

	replayed []*letterFile   // those whose stored letters wait to be removed
	collided map[digest]bool // the IDs that letters for two indexes have
	complete bool            // every letter has been seen

	// rerun has each message that went through all the stages again.
	rerun map[digest]*progress
	// givenToRaw has each message and raw sink that it was written to, since the letters of its parts all hold it.
	givenToRaw map[digest]bool
	// indexOf maps each ID chosen by another program to its original index, for letters that go to an index.
	indexOf map[digest]unique.Handle[string]
}

// NewLetters returns a replay that is ready to run once.
func NewLetters(walk *deadletter.Walk, c Config, options LetterOptions) *Letters {
	return &Letters{
		driver: newDriver(c), Walk: walk, options: options, collided: map[digest]bool{},
		rerun: map[digest]*progress{}, givenToRaw: map[digest]bool{}, indexOf: map[digest]unique.Handle[string]{},
	}
}

// Run replays the letters to the router. With a nil router it only counts.
func (r *Letters) Run(ctx context.Context, router capture.Sink) error {
	r.router = router
	for _, file := range r.Walk.Files {
		if err := r.Walk.Visit(ctx, file, func(file deadletter.File, content *deadletter.Content) error {
			return r.replayFile(ctx, &letterFile{File: file, content: content, digest: content.Digest, partlyStored: map[int][]byte{}})
		}); err != nil {
			return err
		}
		// Once IDs can collide, wait until the end, so that a rerun still detects the collision.
		if len(r.indexOf) == 0 {
			r.removeStored(ctx)
		}
	}
	r.complete = true
	return nil
}

// Finish completes the totals and the removals, even after an interrupt. Call it once the sinks are closed.
func (r *Letters) Finish(ctx context.Context) {
	r.reportRest()
	r.removeStored(context.WithoutCancel(ctx))
	r.Totals.Unreadable = r.Walk.Unreadable
}

func (r *Letters) replayFile(ctx context.Context, file *letterFile) error {
	defer func() { file.content, file.originals = nil, nil }()
	if r.Totals.Files++; r.options.Remove {
		r.replayed, file.letters = append(r.replayed, file), file.content.Len
	}
	if err := file.content.Each(ctx, func(entry deadletter.Entry) error {
		l := newLetter(file, entry)
		items, outcome, err := r.prepare(ctx, l)
		if err != nil {
			return err
		}
		p, group := newProgress(entry.AlreadyStored), groupOf(&l.stored)
		if err := r.write(ctx, p, group, items); err != nil {
			return err
		}
		skipsTransform := outcome == nil && l.stored.SkipSinkProgram && r.Sinks[*l.stored.OnlySink].Transform != ""
		return r.add(ctx, group, nil, outcome, r.reporter(file, storedLetter{entry.Position, l.foreignID}, p, skipsTransform))
	}); err != nil {
		return err
	}
	return r.flush(ctx)
}

// reporter returns what counts a letter's outcome. It does not hold on to the letter.
func (r *Letters) reporter(file *letterFile, l storedLetter, p *progress, skipsTransform bool) func(error) {
	return func(outcome error) {
		if outcome = cmp.Or(outcome, p.outcome()); outcome != nil && p.grew {
			file.partlyStored[l.position] = p.marks
		}
		switch {
		case outcome == nil:
			r.Totals.Stored++
			file.stored = append(file.stored, l)
		case errors.Is(outcome, errDropped):
			r.Totals.Dropped++
		case errors.Is(outcome, errUnconfirmed):
			r.Totals.Unconfirmed++
		default:
			r.Totals.Refused++
			if skipsTransform {
				r.Totals.NotTransformed++
			}
			r.Walk.Report(fmt.Errorf("letter %d of %s %s: %w", l.position, file.URL, r.notStored(), outcome))
		}
	}
}

// removeStored keeps a letter whose ID has collided or still may, since its rival would otherwise overwrite it next time.
func (r *Letters) removeStored(ctx context.Context) {
	for _, file := range r.replayed {
		var positions []int
		for _, l := range file.stored {
			if l.foreignID == (digest{}) || r.complete && !r.collided[l.foreignID] {
				positions = append(positions, l.position)
			}
		}
		if len(positions)+len(file.partlyStored) == 0 && file.letters > 0 {
			continue
		}
		deleted, err := r.takeOut(ctx, file, positions)
		if err != nil {
			r.Totals.Unremoved++
			r.Walk.Report(err)
		} else if r.Totals.LettersRemoved += len(positions); deleted {
			r.Totals.Removed++
		}
	}
	r.replayed = nil
}

// takeOut reports whether the file has no letter left, and so is deleted. A dry run changes nothing.
func (r *Letters) takeOut(ctx context.Context, file *letterFile, positions []int) (deleted bool, err error) {
	if r.router == nil {
		return len(positions) == file.letters, nil
	}
	return r.Walk.Reader.TakeOut(ctx, file.File, file.digest, positions, file.partlyStored)
}
