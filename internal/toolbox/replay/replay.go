// Package replay reads what the file and S3 sinks wrote, and sends it to sinks.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"source-sqs/capture"
	"source-sqs/internal/capacity"
	"source-sqs/internal/jq"
	"source-sqs/internal/message"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/fanout"
	"source-sqs/internal/sink/resend"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	// sortBytes is how much of the FIFO entries is sorted in memory at a time.
	sortBytes = 16 << 20
	// entryOverhead is about the size of an entry without its content.
	entryOverhead = 1 << 10
)

var errNoTime = errors.New("it has no _meta.time or _meta.sentTimestamp in RFC 3339, which --since and --until need")

// Options say what to replay.
type Options struct {
	Since, Until time.Time // of _time; Until itself is excluded
	Filter       string
	Rate         int // documents a second

	OnUnreadable func(error) // required; it is called for each file that cannot be read in full
	OnFailure    func(error) // required; it is called for each document that is not stored
}

// Totals count what a replay has done so far. A message of a raw archive counts as the documents that it gives.
type Totals struct {
	Files      int   `json:"files"`
	Unreadable int   `json:"unreadable"` // files
	Replayed   int64 `json:"replayed"`
	Skipped    int64 `json:"skipped"`
	Failed     int64 `json:"failed"`
	Rebuilt    int64 `json:"rebuilt"` // documents that a raw sink was given as messages
}

// A Replay sends one archive to sinks.
type Replay struct {
	archive  *Archive
	branches []fanout.Branch
	bindings message.Bindings // for the messages of a raw archive
	options  Options
	filter   *jq.Program   // nil without one
	limiter  *rate.Limiter // nil without a rate

	router     capture.Sink          // nil in a dry run
	onCounted  func(queueURL string) // if set, a dry run calls it for each document that it would send
	bindingOf  map[string]*message.Binding
	pending    resend.Batch[source]
	blocked    sqsmodel.BlockedGroups
	deliveries uint64

	mu     sync.Mutex
	totals Totals
}

// New returns a Replay to the branches, whose sinks it does not use itself.
func New(archive *Archive, branches []fanout.Branch, bindings message.Bindings, options Options) (_ *Replay, err error) {
	r := &Replay{archive: archive, branches: branches, bindings: bindings, options: options, bindingOf: map[string]*message.Binding{}}
	if options.Rate > 0 {
		r.limiter = sink.NewLimiter(options.Rate)
	}
	r.filter, err = jq.Compile(jq.Source{Filter: options.Filter})
	return r, err
}

// Totals may be called at any time.
func (r *Replay) Totals() Totals {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.totals
}

func (r *Replay) count(change func(*Totals)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.totals)
}

// Run replays the archive to the router, which writes to the branches. With a nil router it only counts.
//
// A FIFO group may be spread over many files, so its entries are sorted, and sent after all the files are read.
func (r *Replay) Run(ctx context.Context, router capture.Sink) error {
	r.router = router
	sorter := capacity.NewSorter(compareEntries, sortBytes)
	defer sorter.Close()

	for i, key := range r.archive.keys {
		var fatal error
		places := fileOrder{}
		err := r.archive.read(ctx, key, func(e *entry) error {
			switch e.File = i; {
			case e.time().IsZero() && (!r.options.Since.IsZero() || !r.options.Until.IsZero()):
				r.fail(source{i, e.Message.ID, e.Group()}, errNoTime)
			case !r.inPeriod(e):
				r.skip()
			case e.Group().ID == "":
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
		r.count(func(t *Totals) { t.Files++ })
		if err != nil {
			r.count(func(t *Totals) { t.Unreadable++ })
			r.options.OnUnreadable(fmt.Errorf("%s cannot be read: %w", r.archive.store.URL(key), err))
		}
	}
	if err := sorter.Each(func(e *entry) error { return r.send(ctx, e) }); err != nil {
		return err
	}
	return r.flush(ctx)
}

func (r *Replay) inPeriod(e *entry) bool {
	at := e.time()
	return !at.Before(r.options.Since) && (r.options.Until.IsZero() || at.Before(r.options.Until))
}
