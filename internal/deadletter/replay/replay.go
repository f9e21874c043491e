// Package replay writes dead letters to the sinks that they are for. Those from a failed stage go through the stages first.
package replay

import (
	"cmp"
	"context"
	"errors"
	"unique"

	"source-sqs/capture"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/message"
	"source-sqs/internal/sink/fanout"
	"source-sqs/internal/sink/resend"
	"source-sqs/internal/sqs/sqsmodel"
)

// maxPendingBytes bounds the letters of a batch, which hold more than the documents that the batch counts.
const maxPendingBytes = 1 << 20

var (
	// errDropped is not a failure, and holds back no FIFO group. But the letter may be the only copy, so it is kept.
	errDropped = errors.New("a filter or transform drops it")

	errNoDocument = errors.New("it holds no document")
	errCollision  = errors.New("a letter for another index had the same ID: replay each index's letters by themselves")
)

// A Replay feeds files to the sinks, one after another, in the order they were written.
type Replay struct {
	router   capture.Sink // routes a document to all the sinks that take it
	sinks    []Sink
	bindings message.Bindings
	blocked  sqsmodel.BlockedGroups // groups of which a letter was refused, in any file

	// rerun has each message that went through all the stages again, with the reason if it was not fully stored.
	rerun map[messageID]error
	// deliveries numbers the messages that are routed, so that a raw sink gets each once.
	deliveries map[messageID]uint64
	// indexOf maps each ID chosen by another program to its original index, for letters that go to an index.
	indexOf map[digest]unique.Handle[string]
}

// Entries are those of one file, such as a [deadletter.Content].
type Entries interface {
	Each(ctx context.Context, visit func(deadletter.Entry) error) error
	At(deadletter.Span) (deadletter.Entry, error)
}

// A Refusal is a letter that was not stored.
type Refusal struct {
	Position int   // in its file, from 1
	Reason   error // never quotes the letter
}

// New returns a Replay to sinks that have no dead-letter queue of their own. The router writes to the same sinks.
func New(router capture.Sink, sinks []Sink, bindings ...message.Binding) *Replay {
	return &Replay{
		router: router, sinks: sinks, bindings: bindings,
		rerun: map[messageID]error{}, deliveries: map[messageID]uint64{}, indexOf: map[digest]unique.Handle[string]{},
	}
}

// A fileReplay is the replay of one file.
type fileReplay struct {
	*Replay
	name      string
	entries   Entries
	originals map[messageID]deadletter.Span // for each message, a letter that holds all of it; nil until one is needed

	pending      resend.Batch[*letter]
	pendingTo    capture.Sink
	pendingBytes int

	stored  int
	refused func(Refusal)
}

// File replays the entries, and returns once each is stored or refused.
// After an error, the others may or may not be stored.
func (r *Replay) File(ctx context.Context, name string, entries Entries, refused func(Refusal)) (stored int, err error) {
	f := fileReplay{Replay: r, name: name, entries: entries, refused: refused}
	err = entries.Each(ctx, func(entry deadletter.Entry) error {
		if err := f.add(ctx, newLetter(entry)); err != nil {
			return err
		}
		if f.pendingBytes += len(entry.JSON); f.pending.Full() || f.pendingBytes >= maxPendingBytes {
			return f.flush(ctx)
		}
		return nil
	})
	if err == nil {
		err = f.flush(ctx)
	}
	return f.stored, err
}

// add settles a letter or adds it to the pending batch. An error ends the replay.
func (f *fileReplay) add(ctx context.Context, l *letter) error {
	switch {
	case l.Document == nil:
		f.settle(l, errNoDocument)
	case f.blocked.Has(l.from.Group()):
		f.settle(l, sqsmodel.ErrBlocked)
	case l.Stage == fanout.StageRoute:
		return f.route(ctx, l, l.from.Item(resend.WithMetaLast(l.Document)))
	case l.Stage != "" && l.Sink == "":
		return f.runStages(ctx, l)
	default:
		return f.addForSink(ctx, l)
	}
	return nil
}

// enqueue adds an item to the pending batch. It first writes one that is for another sink.
func (f *fileReplay) enqueue(ctx context.Context, to capture.Sink, l *letter, item capture.Item) error {
	if to != f.pendingTo && f.pending.Items() > 0 {
		if err := f.flush(ctx); err != nil {
			return err
		}
	}
	if f.blocked.Has(l.from.Group()) {
		f.settle(l, sqsmodel.ErrBlocked)
		return nil
	}
	f.pendingTo = to
	f.pending.Add(l, item)
	return nil
}

// route enqueues the item of a stage's letter for all the sinks that take it.
func (f *fileReplay) route(ctx context.Context, l *letter, item capture.Item) error {
	switch {
	case l.from.QueueURL == "":
		f.settle(l, errNoOrigin)
	case l.Original == nil && f.hasRawSink(l):
		f.settle(l, errNoMessage)
	default:
		return f.enqueue(ctx, f.router, l, f.withMessage(l, item))
	}
	return nil
}

// settle records the outcome of a letter that leaves nothing to write. A nil refusal means that it is done.
func (f *fileReplay) settle(l *letter, refusal error) {
	f.pending.AddOutcome(l, refusal)
	if isFailure(refusal) {
		f.blocked.Add(l.from.Group())
	}
}

func isFailure(refusal error) bool { return refusal != nil && !errors.Is(refusal, errDropped) }

func (f *fileReplay) flush(ctx context.Context) error {
	f.pendingBytes = 0
	return f.pending.Write(ctx, cmp.Or(f.pendingTo, f.router), func(l *letter, refusal error) {
		if refusal == nil {
			f.stored++
			return
		}
		f.refused(Refusal{l.Position, refusal})
		if isFailure(refusal) {
			f.blocked.Add(l.from.Group())
		}
	})
}

// collides reports whether the item would overwrite a document that was meant for another index.
func (r *Replay) collides(l *letter, item capture.Item) bool {
	if item.QueueURL != "" || l.ID == "" {
		return false
	}
	id, index := digestOf(l.ID), unique.Make(l.Target)
	if _, met := r.indexOf[id]; !met {
		r.indexOf[id] = index
	}
	return r.indexOf[id] != index
}
