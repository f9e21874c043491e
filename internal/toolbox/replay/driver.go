// Package replay sends what was stored through the stages and to sinks. One driver serves two sources:
// the archives that file, S3 and Iceberg sinks write (archived.go), and dead letters (letters.go).
package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"source-sqs/capture"
	"source-sqs/internal/config"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// These limit one batch. No more than two are unsettled, and only one if order matters.
const (
	maxBatchTasks = 10_000
	maxBatchBytes = 8 << 20
	// itemsPerWrite is small so that a sink can give the writes of a batch to several writers.
	itemsPerWrite = 100
)

var (
	// errDropped is not a failure, and holds back no FIFO group.
	errDropped = errors.New("a filter or transform drops it")
	// errUnconfirmed is the outcome of a write that was in progress when the replay ended.
	errUnconfirmed = errors.New("the replay ended before the sink confirmed it")

	errSinkEnded = errors.New("the sink ended") // closing it gives the cause
	errDeclined  = errors.New("the sink declined it")
)

func isFailure(outcome error) bool { return outcome != nil && !errors.Is(outcome, errDropped) }

// Config is the configuration that a replay applies.
type Config struct {
	Runner   *stage.Runner // without dead letters
	Bindings []spec.Binding
	Sinks    []Sink // in the order of the Runner's
}

// A Sink is one of those that a replay writes to.
type Sink struct {
	stage.SinkRule
	Kind      string
	Address   string
	Named     bool // its name was chosen by the user
	KeyedByID bool // it stores each document under its ID
}

// A driver writes the results of the stages in batches, and reports their outcomes in order.
type driver struct {
	Config
	router capture.Sink // nil in a dry run, which takes every item for stored
	rate   int          // which the sinks keep to

	bound   map[origin]*stage.Stages
	blocked sqsmodel.BlockedGroups // groups in which something has failed

	tasks   []task
	written int // the tasks of the batch before, which is not settled yet
	writing int // the tasks that have items
	items   []capture.Item
	bytes   int
}

// An origin is a queue, with the name that its binding had in the capture.
type origin struct{ queueURL, name string }

func (a origin) compare(b origin) int {
	return cmp.Or(cmp.Compare(a.queueURL, b.queueURL), cmp.Compare(a.name, b.name))
}

// A task is something to report on, once its items are settled.
type task struct {
	group    sqsmodel.Group
	outcome  error // nil if all is well so far
	receipts []receipt
	report   func(outcome error)
}

// A receipt holds the first outcome that it is given.
type receipt chan error

func (r receipt) Commit()              { r.settle(nil) }
func (r receipt) Decline(reason error) { r.settle(cmp.Or(reason, errDeclined)) }

func (r receipt) settle(failure error) {
	select {
	case r <- failure:
	default:
	}
}

func newDriver(c Config) driver { return driver{Config: c, bound: map[origin]*stage.Stages{}} }

// notStored words a failure, which a dry run only predicts.
func (d *driver) notStored() string {
	if d.router == nil {
		return "would not be stored"
	}
	return "was not stored"
}

// stagesFor gives a queue that is not configured a binding with no stages, unless that could bypass a mask or a transform.
func (d *driver) stagesFor(stored *stage.Stored) (*stage.Stages, error) {
	from := origin{stored.QueueURL, stored.Name}
	stages := d.bound[from]
	if stages == nil {
		binding, err := config.FindBinding(d.Bindings, stored.QueueURL, stored.Name)
		// The name is the capture's, whatever the binding has since been given, so that IDs and places stay the same.
		if binding.QueueURL, binding.Name = stored.QueueURL, stored.Name; err == nil {
			stages, err = d.Runner.Bind(binding)
		}
		if err != nil {
			return nil, err
		}
		stages.ChecksKept, d.bound[from] = true, stages
	}
	hides := func(b spec.Binding) bool { return len(b.Mask) > 0 || b.Transform != "" && !stored.SkipBinding }
	if !stages.Binding.HasStages() && slices.ContainsFunc(d.Bindings, hides) && !d.hasBinding(stored) {
		return nil, fmt.Errorf("the --config file has no binding for the queue %.100q, so its messages would bypass the file's mask or transform: add one", stored.QueueName())
	}
	return stages, nil
}

func (d *driver) hasBinding(stored *stage.Stored) bool {
	binding, _ := config.FindBinding(d.Bindings, stored.QueueURL, stored.Name)
	return binding.QueueURL+binding.QueuePrefix != ""
}

// groupOf has no ID unless the message has a sequence number, which only a FIFO queue gives.
func groupOf(stored *stage.Stored) sqsmodel.Group {
	if stored.Message.SequenceNumber == "" {
		return sqsmodel.Group{QueueURL: stored.QueueURL}
	}
	return sqsmodel.Group{QueueURL: stored.QueueURL, ID: stored.Message.GroupID}
}

// itemsOf copies a result's outputs, whose memory the stages reuse. The outcome is nil if those are all that it needs.
func itemsOf(from *stage.Stored, group sqsmodel.Group, result *stage.Result) (items []capture.Item, outcome error) {
	for _, out := range result.Outputs {
		items = append(items, capture.Item{
			QueueURL: group.QueueURL, Name: from.Name, Group: group.ID, Meta: result.Meta,
			Route: out.Sink, Document: bytes.Clone(out.Document), Message: out.Message, Masked: out.Masked,
		})
	}
	switch {
	case result.Failure != nil:
		return items, result.Failure
	case result.DroppedBy != "":
		return nil, errDropped
	}
	return items, nil
}

// add queues items, and later reports the outcome given or else the first failure to store one. An error ends the replay.
func (d *driver) add(ctx context.Context, group sqsmodel.Group, items []capture.Item, outcome error, report func(error)) error {
	if len(items) > 0 && d.blocked.Has(group) {
		items, outcome = nil, sqsmodel.ErrBlocked
	} else if isFailure(outcome) {
		d.blocked.Add(group)
	}
	t := task{group: group, outcome: outcome, report: report}
	for _, item := range items {
		if d.bytes += len(item.Document) + len(item.Message.Body); d.router != nil {
			r := make(receipt, 1)
			item.Receipt, item.Rerun = r, true // the capture or an earlier replay may have stored it
			t.receipts, d.items = append(t.receipts, r), append(d.items, item)
		}
	}
	d.tasks, d.writing = append(d.tasks, t), d.writing+min(1, len(t.receipts))
	switch {
	case d.hasPortion():
		return d.flush(ctx)
	case len(d.tasks)-d.written < maxBatchTasks && d.bytes < maxBatchBytes:
		return context.Cause(ctx)
	case d.rate > 0 || slices.ContainsFunc(d.items, func(item capture.Item) bool { return relation(item).ID != "" }):
		return d.flush(ctx)
	}
	// Nothing in this batch depends on another, so the next is read while it is being stored.
	if err := d.write(ctx); err != nil {
		return err
	}
	err := d.settle(ctx, d.written)
	d.written = len(d.tasks)
	return err
}

// Rate is the most documents that each sink is to write in a second, or zero.
func (d *driver) Rate() int { return d.rate }

// WarnOfMasks logs each masked name that has matched no field.
func (d *driver) WarnOfMasks() { d.Runner.WarnOfMasks() }

// hasPortion reports whether the batch is enough for sinks with a rate. With more, an interrupt would leave many unconfirmed.
func (d *driver) hasPortion() bool {
	paced, ok := d.router.(interface{ Portion() int })
	return ok && d.writing > 0 && d.writing == paced.Portion()
}

// flush writes the batch, and reports every task.
func (d *driver) flush(ctx context.Context) error {
	if err := d.write(ctx); err != nil {
		return err
	}
	d.written = 0
	return d.settle(ctx, len(d.tasks))
}

func (d *driver) write(ctx context.Context) error {
	items := d.items
	d.items, d.bytes, d.writing = nil, 0, 0
	for _, write := range divide(items) {
		if d.router.Write(ctx, write) != nil {
			return cmp.Or(context.Cause(ctx), errSinkEnded)
		}
	}
	if len(items) > 0 {
		d.router.Flush()
	}
	return nil
}

// settle waits for so many of the oldest tasks, and reports them.
func (d *driver) settle(ctx context.Context, tasks int) error {
	for ; tasks > 0; tasks, d.tasks = tasks-1, d.tasks[1:] {
		t := &d.tasks[0]
		for ; len(t.receipts) > 0; t.receipts = t.receipts[1:] {
			select {
			case failure := <-t.receipts[0]:
				t.outcome = cmp.Or(t.outcome, failure)
			case <-d.router.Done():
				return errSinkEnded
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if t.report(t.outcome); isFailure(t.outcome) {
			d.blocked.Add(t.group)
		}
	}
	return nil
}

// reportRest reports the tasks of a replay that ended early. Call it once the sinks are closed.
func (d *driver) reportRest() {
	for _, t := range d.tasks {
		for _, r := range t.receipts {
			r.settle(errUnconfirmed)
			t.outcome = cmp.Or(t.outcome, <-r)
		}
		t.report(t.outcome)
	}
	d.tasks = nil
}

// relation is shared by items that are of one FIFO group, or may overwrite each other. Any other item's has no ID.
func relation(item capture.Item) sqsmodel.Group {
	switch {
	case item.Group != "":
		return sqsmodel.Group{QueueURL: item.QueueURL, ID: item.Group}
	case item.QueueURL == "": // another program chose its ID
		return sqsmodel.Group{ID: item.Message.ID}
	}
	return sqsmodel.Group{ID: item.UserKey}
}

// divide cuts items into writes. A sink keeps order only within a write, so related items stay together.
func divide(items []capture.Item) (writes [][]capture.Item) {
	writeOf := map[sqsmodel.Group]int{}
	for _, item := range items {
		related := relation(item)
		i, found := writeOf[related]
		if !found {
			if len(writes) == 0 || len(writes[len(writes)-1]) >= itemsPerWrite {
				writes = append(writes, nil)
			}
			if i = len(writes) - 1; related.ID != "" {
				writeOf[related] = i
			}
		}
		writes[i] = append(writes[i], item)
	}
	return writes
}
