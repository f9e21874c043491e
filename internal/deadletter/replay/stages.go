package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"source-sqs/internal/deadletter"
	"source-sqs/internal/message"
	"source-sqs/internal/sink/resend"
	"source-sqs/internal/sqs/sqsmodel"
)

var (
	errNoOrigin   = errors.New("its document has no _meta.queueUrl and _meta.messageId, by which its stages are found: put them back")
	errNoOriginal = errors.New("its document is only a sample, and its original message is missing or has another messageId: put that back")
)

// bindingFor finds the binding, with stages, that a letter's message came through.
func (r *Replay) bindingFor(queueURL string) (*message.Binding, error) {
	if queueURL == "" {
		return nil, errNoOrigin
	}
	binding, err := r.bindings.Find(queueURL)
	if err == nil && (binding == nil || !binding.HasStages()) {
		err = fmt.Errorf("it is the unmasked input of a failed stage: give --config a file in which the queue %.100q has its stages", sqsmodel.QueueName(queueURL))
	}
	return binding, err
}

// originalOf returns the first letter in the file that holds all of a message, or nil.
func (f *fileReplay) originalOf(ctx context.Context, id messageID) (*letter, error) {
	if f.originals == nil {
		if err := f.indexOriginals(ctx); err != nil {
			return nil, err
		}
	}
	span, found := f.originals[id]
	if !found {
		return nil, nil
	}
	entry, err := f.entries.At(span)
	return newLetter(entry), err
}

func (f *fileReplay) indexOriginals(ctx context.Context) error {
	f.originals = map[messageID]deadletter.Span{}
	return f.entries.Each(ctx, func(entry deadletter.Entry) error {
		if l := newLetter(entry); l.holdsMessage() {
			if _, found := f.originals[l.messageID()]; !found {
				f.originals[l.messageID()] = l.Span
			}
		}
		return nil
	})
}

// runStages replays a letter from a failed stage. If its whole message has to be run again, that also replaces
// the letters of the message's single documents.
func (f *fileReplay) runStages(ctx context.Context, l *letter) error {
	binding, err := f.bindingFor(l.from.QueueURL)
	if err != nil {
		f.settle(l, err)
		return nil
	}
	id := l.messageID()
	var original *letter
	if _, ran := f.rerun[id]; !ran {
		if original, err = f.originalOf(ctx, id); err != nil {
			return err
		}
	}
	if original != nil {
		// The group's earlier letters must be stored first.
		if err := f.flush(ctx); err != nil {
			return err
		}
		if f.blocked.Has(l.from.Group()) {
			return f.add(ctx, l)
		}
		if f.rerun[id], err = f.runMessage(ctx, binding, original); err != nil {
			return err
		}
	}
	switch refusal, ran := f.rerun[id]; {
	case ran && (!isFailure(refusal) || !l.holdsDocument() || l.from.Group().ID != ""):
		f.settle(l, refusal)
	case l.holdsDocument():
		return f.runDocument(ctx, binding, l)
	default:
		f.settle(l, errNoOriginal)
	}
	return nil
}

func (f *fileReplay) runDocument(ctx context.Context, binding *message.Binding, l *letter) error {
	switch part, err := binding.Stages.RunDocument(ctx, resend.WithMetaLast(l.Document)); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil, part == nil:
		f.settle(l, cmp.Or(err, errDropped))
	case part.Rejection != nil:
		f.settle(l, (part.Rejection))
	default:
		return f.route(ctx, l, l.from.PartItem(part))
	}
	return nil
}

// runMessage stores all the documents of a letter's message, and returns the first reason why one was not stored.
// On a FIFO queue it stops there. An err ends the replay.
func (f *fileReplay) runMessage(ctx context.Context, binding *message.Binding, l *letter) (refusal, err error) {
	var parts resend.Batch[*letter]
	flush := func() error {
		return parts.Write(ctx, f.router, func(_ *letter, failure error) { refusal = cmp.Or(refusal, failure) })
	}
	from := resend.Origin{QueueURL: l.from.QueueURL, Message: *l.Original, HasPart: binding.HasParts()}
	var dropped error
	failure := binding.Trace(ctx, from.QueueURL, l.Original, func(part *message.Part) error {
		from.Part = part.Number
		if part.Rejection != nil {
			refusal = cmp.Or(refusal, fmt.Errorf("part %d of its message: %w", part.Number, (part.Rejection)))
		} else if part.DroppedBy != "" {
			dropped = errDropped
		} else if parts.Add(l, f.withMessage(l, from.PartItem(part))); parts.Full() {
			err = flush()
		}
		if err == nil && from.Group().ID != "" {
			return refusal
		}
		return err
	})
	if err = cmp.Or(err, context.Cause(ctx)); err == nil {
		err = flush()
	}
	return cmp.Or(refusal, failure, dropped), err
}
