package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"source-sqs/capture"
	"source-sqs/internal/message"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink/fanout"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// A source says where a document came from.
type source struct {
	file      int
	messageID string
	group     sqsmodel.Group
}

// send adds an entry's documents to the pending batch. An error ends the replay.
func (r *Replay) send(ctx context.Context, e *entry) error {
	r.deliveries++
	from := source{e.File, e.Message.ID, e.Group()}
	if e.Document == nil {
		return r.sendMessage(ctx, from, e)
	}
	item := e.Item(e.Document)
	item.Message.Body = nil
	return r.add(ctx, from, item)
}

// sendMessage runs a message through the stages of its queue's binding, as a capture would.
func (r *Replay) sendMessage(ctx context.Context, from source, e *entry) (fatal error) {
	binding, failure := r.bindingFor(e.QueueURL)
	if failure != nil {
		return failure
	}
	e.HasPart = binding.HasParts()
	empty := true
	failure = binding.Trace(ctx, e.QueueURL, &e.Message, func(part *message.Part) error {
		switch empty = false; {
		case part.Rejection != nil:
			r.fail(from, (part.Rejection))
		case part.DroppedBy != "":
			r.skip()
		default:
			e.Part = part.Number
			item := e.PartItem(part)
			item.Message = &e.Message
			fatal = r.add(ctx, from, item)
		}
		return fatal
	})
	if fatal = cmp.Or(context.Cause(ctx), fatal); fatal == nil && failure != nil {
		r.fail(from, failure)
	} else if fatal == nil && empty {
		r.skip()
	}
	return fatal
}

// bindingFor gives a queue that is not configured a binding with no stages, unless that could bypass a transform.
func (r *Replay) bindingFor(queue string) (binding *message.Binding, err error) {
	if binding = r.bindingOf[queue]; binding != nil {
		return binding, nil
	}
	switch binding, err = r.bindings.Find(queue); {
	case binding != nil, err != nil:
	case slices.ContainsFunc(r.bindings, func(b message.Binding) bool { return b.Transform != "" }):
		err = fmt.Errorf("the archive has messages of the queue %.100q, which the --config file has no binding for, so they would bypass its transform: add one", queue)
	default:
		binding = new(message.Binding)
		binding.Stages, err = message.NewStages(spec.Binding{})
	}
	r.bindingOf[queue] = binding
	return binding, err
}

// add takes an item whose message has no body if that is to be rebuilt from the document.
func (r *Replay) add(ctx context.Context, from source, item capture.Item) error {
	chosen, err := r.chooses(ctx, item)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		r.fail(from, err)
		return nil
	case !chosen:
		r.skip()
		return nil
	case r.blocked.Has(from.group):
		r.fail(from, sqsmodel.ErrBlocked)
		return nil
	}

	if item.Message.Body == nil && slices.ContainsFunc(r.branches, func(b fanout.Branch) bool { return b.Raw }) {
		item.Message.Body = bodyOf(item.Document)
		r.count(func(t *Totals) { t.Rebuilt++ })
	}
	if r.router == nil {
		if r.onCounted != nil {
			r.onCounted(item.QueueURL)
		}
		r.count(func(t *Totals) { t.Replayed++ })
		return nil
	}
	item.Delivery = r.deliveries
	if r.pending.Add(from, item); r.pending.Full() || r.limiter != nil && r.pending.Items() == r.limiter.Burst() {
		return r.flush(ctx)
	}
	return nil
}

// chooses reports whether the filter passes a document, and some sink takes it.
func (r *Replay) chooses(ctx context.Context, item capture.Item) (bool, error) {
	if r.filter != nil {
		result, err := r.filter.Apply(ctx, nil, item.Document, "")
		if failure, ok := errors.AsType[*reject.Error](err); ok {
			err = errors.New("--filter failed: " + failure.Reason)
		}
		if result.Document == nil {
			return false, err
		}
	}
	return slices.ContainsFunc(r.branches, func(b fanout.Branch) bool {
		own, err := b.Copy(ctx, item.QueueURL, item.Document)
		return own != nil || err != nil // the router reports the error
	}), nil
}

func (r *Replay) flush(ctx context.Context) error {
	if r.limiter != nil && r.limiter.WaitN(ctx, r.pending.Items()) != nil {
		return context.Cause(ctx)
	}
	return r.pending.Write(ctx, r.router, r.settle)
}

// CountLate adds the writes that were in progress when Run failed to the totals. Call it once the sinks are closed.
func (r *Replay) CountLate() { r.pending.ReportLate(r.settle) }

func (r *Replay) settle(from source, failure error) {
	if failure != nil {
		r.fail(from, failure)
	} else {
		r.count(func(t *Totals) { t.Replayed++ })
	}
}

func (r *Replay) skip() { r.count(func(t *Totals) { t.Skipped++ }) }

func (r *Replay) fail(from source, reason error) {
	r.count(func(t *Totals) { t.Failed++ })
	r.blocked.Add(from.group)
	r.options.OnFailure(fmt.Errorf("message %.100s of %s was not stored: %w", from.messageID, r.archive.store.URL(r.archive.keys[from.file]), reason))
}
