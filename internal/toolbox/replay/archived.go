package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"source-sqs/capture"
	"source-sqs/internal/capacity"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

const (
	// sortBytes is how much of the FIFO entries is sorted in memory at a time.
	sortBytes = 16 << 20
	// entryOverhead is about the size of an entry without its content.
	entryOverhead = 1 << 10
)

var (
	errNoTime        = errors.New("it has no _meta.time or _meta.sentTimestamp in RFC 3339, which --since and --until need")
	errNothingWanted = errors.New("the file cannot hold anything that is wanted")
)

// A StageChoice says whether the documents of an archive go through their binding's stages. Masks apply either way.
type StageChoice string

// Without a choice, documents are refused if any binding has stages.
const (
	RunStages  StageChoice = "run"
	SkipStages StageChoice = "skip"
)

// ErrNoStageChoice refuses documents that may or may not have been through the stages.
var ErrNoStageChoice = errors.New("the archive holds documents and is not a sink of the --config file, whose bindings have stages: " +
	"give --stages run to apply those, or --stages skip if the documents have been through them")

// Options say what to replay of an archive.
type Options struct {
	Period
	Queues []string // patterns for the names of the queues; none means all
	Stages StageChoice
	// OwnSink is set if a sink of the configuration wrote the archive. Masked is the names that it masks, and Calendar its partitions.
	OwnSink  bool
	Masked   []string
	Calendar template.Calendar
	Rate     int // documents a second
	// RefuseMessages, if set, is the error that ends the replay at a message of a raw archive.
	RefuseMessages error

	OnUnreadable func(error) // required; it is called for each file that cannot be read in full
	OnFailure    func(error) // required; it is called for each document that is not stored
}

// Totals count what the replay of an archive has done so far. Each document that was read is replayed, skipped, failed
// or unconfirmed. A message of a raw archive counts as the documents that it gives, and as one if it gives none.
type Totals struct {
	Files        int   `json:"files"`
	Unreadable   int   `json:"unreadable"`             // of those files
	FilesSkipped int   `json:"filesSkipped,omitempty"` // other files, which cannot hold anything from the period or the queues
	Replayed     int64 `json:"replayed"`
	Skipped      int64 `json:"skipped"`
	Failed       int64 `json:"failed"`
	Unconfirmed  int64 `json:"unconfirmed,omitempty"`
	Rebuilt      int64 `json:"rebuilt"` // of those replayed, the documents that a raw sink was given as messages
}

// Archived is the replay of one archive.
type Archived struct {
	driver
	Archive    *Archive
	options    Options
	queues     queueChoice
	tableOrder tableOrder
	unrouted   string  // the queue of a document that no sink took
	sources    sources // nil unless they are wanted

	mu     sync.Mutex
	totals Totals
}

// NewArchived returns a replay that is ready to run once.
func NewArchived(archive *Archive, c Config, options Options) *Archived {
	r := &Archived{driver: newDriver(c), Archive: archive, options: options, queues: newQueueChoice(options.Queues), tableOrder: tableOrder{}}
	r.rate = options.Rate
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

	for i := range r.Archive.files {
		if err := r.readFile(ctx, i, sorter); err != nil {
			return err
		}
	}
	if err := sorter.Each(func(e *entry) error { return r.send(ctx, e) }); err != nil {
		return err
	}
	return cmp.Or(r.flush(ctx), r.queues.check())
}

// readFile sends a file's entries, and gives those of FIFO groups to the sorter. An error ends the replay.
func (r *Archived) readFile(ctx context.Context, index int, sorter *capacity.Sorter[entry]) (fatal error) {
	file, period, place := r.Archive.files[index], r.options.Period, fileOrder{}.place
	if r.excludes(index) {
		r.countFile(file, errNothingWanted)
		return nil
	}
	if r.Archive.table != nil {
		place = r.tableOrder.place
	}
	visit := entries(func(e *entry) error {
		switch e.File = index; {
		case e.Document == nil && period.excludesMessages(file):
			return errNothingWanted
		case e.Document == nil && r.sources != nil && r.sources.allHave([]byte(e.QueueURL)): // a recording is of one queue
			return errNothingWanted
		case !r.queues.takes(e.QueueName()), !e.time().IsZero() && !period.has(e.time()):
			r.reporter(e, false)(errDropped)
		case e.time().IsZero() && period != Period{}:
			fatal = r.add(ctx, e.group(), nil, errNoTime, r.reporter(e, false))
		case e.group().ID == "":
			fatal = r.send(ctx, e)
		default:
			place(e)
			fatal = sorter.Add(e, entryOverhead+len(e.Document)+len(e.Message.Body))
		}
		return cmp.Or(fatal, context.Cause(ctx))
	})
	if r.sources != nil {
		visit.Skip = func(text []byte) bool { return ctx.Err() == nil && r.sources.accountFor(text) }
	}
	err := r.Archive.read(ctx, index, visit)
	if fatal = cmp.Or(context.Cause(ctx), fatal); fatal == nil {
		r.countFile(file, err)
	}
	return fatal
}

// excludes reports whether a file is known, unread, to hold nothing that is wanted.
func (r *Archived) excludes(index int) bool {
	period := r.options.Period
	if t := r.Archive.table; t != nil {
		file := t.files[index]
		return file.queue != "" && !r.queues.takes(file.queue) || !file.last.IsZero() && !period.overlaps(file.first, file.last)
	}
	file := r.Archive.files[index]
	return period.excludesPartition(r.Archive.calendar, file) || period.excludesPartition(r.options.Calendar, file)
}

// Finish completes the totals. Call it once the sinks are closed.
func (r *Archived) Finish(context.Context) { r.reportRest() }

// send runs an entry through the stages, and adds its documents to the batch. An error ends the replay.
func (r *Archived) send(ctx context.Context, e *entry) error {
	isDocument := e.Document != nil
	stages, err := r.resumePoint(e)
	if err != nil {
		return err
	}
	if r.sources != nil && r.sources.allHave([]byte(e.QueueURL)) {
		return nil
	}
	empty := true
	for result, outcome := range stages.Resume(ctx, &e.Stored) {
		var items []capture.Item
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if empty = false; outcome == nil {
			if items, outcome = itemsOf(&e.Stored, e.group(), result); isUnrouted(result) {
				outcome, r.unrouted = errDropped, e.QueueName()
			}
		}
		rebuilt := false
		for _, item := range items {
			if rebuilt = rebuilt || isDocument && r.Sinks[item.Route].Raw; r.sources != nil {
				r.sources.add(item)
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

// resumePoint notes in an entry which stages it has been through.
func (r *Archived) resumePoint(e *entry) (*stage.Stages, error) {
	hasStages := func(b spec.Binding) bool { return b.HasStages() || len(b.Unwrap) > 0 }
	if e.Document != nil && r.options.Stages == "" && slices.ContainsFunc(r.Bindings, hasStages) {
		return nil, ErrNoStageChoice
	}
	if e.Document == nil && r.options.RefuseMessages != nil {
		return nil, r.options.RefuseMessages
	}
	e.SkipBinding = e.Document != nil && r.options.Stages != RunStages
	stages, err := r.stagesFor(&e.Stored)
	if err != nil || e.Document == nil { // a message's line says what is masked in it
		return stages, err
	}
	if e.SkipBinding || r.options.OwnSink {
		// The archive may be older than a mask, and does not say.
		e.MayBeMasked = slices.AppendSeq(slices.Clip(r.options.Masked), maps.Keys(stages.Binding.Mask))
	}
	if !e.SkipBinding {
		stages.Rewind(&e.Stored)
	}
	return stages, nil
}

// WhyNothing returns the likely cause if nothing was replayed: a path that no document had, or a queue that no sink takes. Call it after Run.
func (r *Archived) WhyNothing() error {
	if r.Totals().Replayed > 0 {
		return nil
	}
	err := r.Runner.CheckPaths()
	for _, queue := range slices.SortedFunc(maps.Keys(r.bound), origin.compare) {
		err = cmp.Or(err, r.bound[queue].CheckPaths())
	}
	if err == nil && r.unrouted != "" {
		return fmt.Errorf("no sink takes the documents of the queue %.100q: widen a sink's queues or filter, or give --sink", r.unrouted)
	}
	return err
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
			r.options.OnFailure(fmt.Errorf("message %.100s of %s %s: %w", id, r.Archive.url(r.Archive.files[file]), r.notStored(), outcome))
		}
	}
}

func (r *Archived) countFile(file object.Info, unreadable error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if errors.Is(unreadable, errNothingWanted) {
		r.totals.FilesSkipped++
	} else if r.totals.Files++; unreadable != nil {
		r.totals.Unreadable++
		r.options.OnUnreadable(fmt.Errorf("%s cannot be read: %w", r.Archive.url(file), unreadable))
	}
}
