package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"source-sqs/capture"
	"source-sqs/internal/sink/fanout"
	"source-sqs/internal/sink/resend"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
)

var (
	errNoMessage = errors.New("it does not hold its original message, which a sink with format raw stores: replay it to sinks with format json")
	errNotTaken  = errors.New("its sink's filter or transform now drops it, and no other sink takes it: widen a filter, or remove the letter")
)

// A Sink is one of the sinks that letters may go to.
type Sink struct {
	fanout.Branch
	Kind    string
	Named   bool // its name was chosen by the user
	IsIndex bool // it stores each document under its ID
}

// sinkFor finds the sink that rejected a letter. A sole sink without a name of its own takes the letters of any,
// unless they would bypass its filter or transform.
func (r *Replay) sinkFor(l *letter) (*Sink, error) {
	if len(r.sinks) == 1 && (l.Sink == "" || !r.sinks[0].Named && (l.Stage != "" || r.sinks[0].Program == nil)) {
		return &r.sinks[0], nil
	}
	found := slices.DeleteFunc(slices.Clone(r.sinks), func(s Sink) bool {
		return s.Name != l.Sink && (l.Sink != "" || s.Kind != l.Plugin)
	})
	switch {
	case len(found) == 1:
		return &found[0], nil
	case l.Sink != "":
		return nil, fmt.Errorf("it is for the sink %.100q, and no sink has that name: give the name to the sink that should take it", l.Sink)
	}
	return nil, fmt.Errorf("it names no sink, and %d sinks are of its kind, %.100q: replay it with only the sink that should take it", len(found), l.Plugin)
}

// addForSink replays a letter that one sink rejected, or that its filter or transform failed on.
func (f *fileReplay) addForSink(ctx context.Context, l *letter) error {
	to, err := f.sinkFor(l)
	if err != nil {
		f.settle(l, err)
		return nil
	}
	item := sinkItem(l, f.name, to.IsIndex && l.Stage == "")
	// A letter that names the sink that rejected it has been through that sink's transform. No other has.
	if l.Stage != "" || l.Sink == "" && to.Program != nil {
		item.Document, err = f.runProgram(ctx, to, l)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil, item.Document == nil:
		f.settle(l, cmp.Or(err, errDropped))
	case to.IsIndex && f.collides(l, item):
		f.settle(l, errCollision)
	default:
		if l.Stage != "" {
			item = f.withMessage(l, item)
		}
		return f.enqueue(ctx, to.Sink, l, item)
	}
	return nil
}

// runProgram returns a letter's document as the sink's filter and transform leave it. It is nil if only other sinks take it.
func (r *Replay) runProgram(ctx context.Context, to *Sink, l *letter) ([]byte, error) {
	switch {
	case l.from.QueueURL == "":
		return nil, errNoOrigin
	case to.Program == nil:
		return nil, fmt.Errorf("it is the unmasked input of the sink %.100q: give --config a file in which that sink has its filter or transform", l.Sink)
	}
	doc := resend.WithMetaLast(l.Document)
	result, err := to.Program.Apply(ctx, nil, doc, "")
	if err != nil || result.Document != nil {
		return result.Document, err
	}
	// The capture gave the document to the other sinks that take it. Without one, this letter is the only copy.
	if l.Stage == "" || !slices.ContainsFunc(r.sinks, func(s Sink) bool { return s.takes(ctx, l, doc) }) {
		return nil, errNotTaken
	}
	return nil, nil
}

func (s Sink) takes(ctx context.Context, l *letter, doc []byte) bool {
	own, err := s.Copy(ctx, l.from.QueueURL, doc)
	return err == nil && own != nil
}

func (r *Replay) hasRawSink(l *letter) bool {
	return slices.ContainsFunc(r.sinks, func(s Sink) bool { return s.Raw && stage.Takes(s.Queues, sqsmodel.QueueName(l.from.QueueURL)) })
}

// withMessage gives an item the message of its stage's letter, if the letter holds one.
func (r *Replay) withMessage(l *letter, item capture.Item) capture.Item {
	if l.Original != nil && l.Original.ID == l.from.Message.ID {
		item.Message = l.Original
	}
	if id := l.messageID(); item.HasPart {
		if r.deliveries[id] == 0 {
			r.deliveries[id] = uint64(len(r.deliveries) + 1)
		}
		item.Delivery = r.deliveries[id]
	}
	return item
}
