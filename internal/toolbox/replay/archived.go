package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/capacity"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
)

const (
	// sortBytes is how much of the FIFO entries is sorted in memory at a time.
	sortBytes = 16 << 20
	// entryOverhead is about the size of an entry without its content.
	entryOverhead = 1 << 10
)

var (
	errNoTime   = errors.New("it has no _meta.time or _meta.sentTimestamp in RFC 3339, which --since and --until need")
	errReadOnce = errors.New("a pipe can be read only once, so it cannot be checked for the messages of several queues: save it to a file, or pass --yes")
)

// Options say what to replay of an archive.
type Options struct {
	Since, Until time.Time // of _time; Until itself is excluded
	Rate         int       // documents a second

	OnUnreadable func(error) // required; it is called for each file that cannot be read in full
	OnFailure    func(error) // required; it is called for each document that is not stored
}

// Totals count what the replay of an archive has done so far. Each document that was read is replayed, skipped, failed
// or unconfirmed. A message of a raw archive counts as the documents that it gives, and as one if it gives none.
type Totals struct {
	Files       int   `json:"files"`
	Unreadable  int   `json:"unreadable"` // of those files
	Replayed    int64 `json:"replayed"`
	Skipped     int64 `json:"skipped"`
	Failed      int64 `json:"failed"`
	Unconfirmed int64 `json:"unconfirmed,omitempty"`
	Rebuilt     int64 `json:"rebuilt"` // of those replayed, the documents that a raw sink was given as messages
}

// Archived is the replay of one archive.
type Archived struct {
	driver
	Archive *Archive
	options Options
	onItem  func(capture.Item) // optional

	mu     sync.Mutex
	totals Totals
}

// NewArchived returns a replay that is ready to run once.
func NewArchived(archive *Archive, c Config, options Options) *Archived {
	r := &Archived{driver: newDriver(c), Archive: archive, options: options}
	if options.Rate > 0 {
		r.limiter = sink.NewLimiter(options.Rate)
	}
	return r
}

// Totals may be called at any time.
func (r *Archived) Totals() Totals {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.totals
}

// Run replays the archive to the router. With a nil router it only counts.
//
// A FIFO group may be spread over many files, so its entries are sorted, and sent after all the files are read.
func (r *Archived) Run(ctx context.Context, router capture.Sink) error {
	r.router = router
	sorter := capacity.NewSorter(compareEntries, sortBytes)
	defer sorter.Close()

	for i, key := range r.Archive.keys {
		var fatal error
		places := fileOrder{}
		err := r.Archive.read(ctx, key, func(e *entry) error {
			switch e.File = i; {
			case e.time().IsZero() && (!r.options.Since.IsZero() || !r.options.Until.IsZero()):
				fatal = r.add(ctx, e.group(), nil, errNoTime, r.reporter(e, false))
			case !r.inPeriod(e):
				r.reporter(e, false)(errDropped)
			case e.group().ID == "":
				fatal = r.send(ctx, e)
			default:
				places.place(e)
				fatal = sorter.Add(e, entryOverhead+len(e.Document)+len(e.Message.Body))
			}
			return cmp.Or(fatal, context.Cause(ctx))
		})
		if fatal = cmp.Or(context.Cause(ctx), fatal); fatal != nil {
			return fatal
		}
		r.countFile(key, err)
	}
	if err := sorter.Each(func(e *entry) error { return r.send(ctx, e) }); err != nil {
		return err
	}
	return r.flush(ctx)
}

// Finish completes the totals. Call it once the sinks are closed.
func (r *Archived) Finish(context.Context) { r.reportRest() }

func (r *Archived) inPeriod(e *entry) bool {
	at := e.time()
	return !at.Before(r.options.Since) && (r.options.Until.IsZero() || at.Before(r.options.Until))
}

// send runs an entry through the stages, and adds its documents to the batch. An error ends the replay.
func (r *Archived) send(ctx context.Context, e *entry) error {
	e.SkipBinding = e.Document != nil
	stages, err := r.stagesFor(&e.Stored)
	if err != nil {
		return err
	}
	empty := true
	for result, outcome := range stages.Resume(ctx, &e.Stored) {
		var items []capture.Item
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if empty = false; outcome == nil {
			if items, outcome = itemsOf(e.group(), result); isUnrouted(result) {
				outcome = errDropped
			}
		}
		rebuilt := false
		for _, item := range items {
			if rebuilt = rebuilt || e.Document != nil && r.Sinks[item.Route].Raw; r.onItem != nil {
				r.onItem(item)
			}
		}
		if err := r.add(ctx, e.group(), items, outcome, r.reporter(e, rebuilt)); err != nil {
			return err
		}
	}
	if empty {
		r.reporter(e, false)(errDropped)
	}
	return nil
}

func isUnrouted(result *stage.Result) bool {
	return result.Rejection != nil && result.Rejection.Stage == stage.Route
}

// reporter returns what counts the outcome of one of an entry's documents.
func (r *Archived) reporter(e *entry, rebuilt bool) func(error) {
	file, id := e.File, e.Message.ID
	return func(outcome error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		switch {
		case outcome == nil:
			if r.totals.Replayed++; rebuilt {
				r.totals.Rebuilt++
			}
		case errors.Is(outcome, errDropped):
			r.totals.Skipped++
		case errors.Is(outcome, errUnconfirmed):
			r.totals.Unconfirmed++
		default:
			r.totals.Failed++
			r.options.OnFailure(fmt.Errorf("message %.100s of %s was not stored: %w", id, r.Archive.store.URL(r.Archive.keys[file]), outcome))
		}
	}
}

func (r *Archived) countFile(key string, unreadable error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.totals.Files++; unreadable != nil {
		r.totals.Unreadable++
		r.options.OnUnreadable(fmt.Errorf("%s cannot be read: %w", r.Archive.store.URL(key), unreadable))
	}
}

// Sources returns, for each sink, the queues whose messages Run would send to it.
// It reads the whole archive and sends nothing. What cannot be read is left for Run to report.
func (r *Archived) Sources(ctx context.Context) ([][]string, error) {
	if r.Archive.isPipe {
		return nil, errReadOnce
	}
	options, sources := r.options, make([][]string, len(r.Sinks))
	options.OnUnreadable, options.OnFailure = func(error) {}, func(error) {}
	trial := NewArchived(r.Archive, r.Config, options)
	trial.onItem = func(item capture.Item) {
		isSame := func(url string) bool { return sqsmodel.Match(sqsmodel.Identify(url), sqsmodel.Identify(item.QueueURL)) } // one queue has several URLs
		if known := sources[item.Route]; !slices.Contains(known, item.QueueURL) && !slices.ContainsFunc(known, isSame) {
			sources[item.Route] = append(known, item.QueueURL)
		}
	}
	err := trial.Run(ctx, nil)
	return sources, err
}
