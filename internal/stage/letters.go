package stage

import (
	"cmp"
	"context"
	"slices"

	"source-sqs/internal/aws/retry"
	"source-sqs/internal/format"
	"source-sqs/internal/reject"
)

// reject emits the current result as one that a stage of the binding rejected.
func (r *run) reject(ctx context.Context, rejection *reject.Error) error {
	r.result.Rejection, r.result.Document = rejection, r.result.Input
	if err := r.setAside(ctx, &r.stages.rejections, rejection, r.result.Input, nil); err != nil {
		return err
	}
	for _, to := range r.stages.routes {
		if to.keepsOriginals() && to.program == nil && r.stored == nil { // an archive of messages does not depend on their documents
			r.addOutput(to, r.result.Input)
			rejection.RawSinks = append(rejection.RawSinks, to.Name)
		}
	}
	return r.emit()
}

// fail emits the current result as one that keeps its message in the queue, and ends the run.
func (r *run) fail(ctx context.Context, rejection *reject.Error) error {
	r.result.Rejection, r.result.Failure = rejection, rejection
	return cmp.Or(r.count(ctx, &r.stages.rejections, rejection), r.emit(), errStopped)
}

// setAside adds the dead letter of a rejection to the current result, or else makes it the result's failure.
// The route is nil unless a sink's own stage failed.
func (r *run) setAside(ctx context.Context, limit *reject.Limit, rejection *reject.Error, input []byte, to *route) error {
	if err := r.count(ctx, limit, rejection); err != nil {
		return err
	}
	if rejection.Stage == Mask && to != nil {
		r.maskedValue.noteRejected(to.mask, r.piece)
	} else if rejection.Stage == Mask {
		r.maskedValue.noteRejected(r.stages.mask, r.piece)
	}
	letter := Output{Sink: DeadLetters, Document: input, Message: r.message, Masked: r.maskedFor(to), Rejection: rejection}
	storable := r.stages.runner.options.DeadLetters
	if r.wouldReveal(rejection, input, to) {
		if letter = r.notificationLetter(rejection, to); !r.hasOnlyReferences() {
			storable = false
			r.stages.counts.unmasked.Add(1)
		}
	} else if !NeedsMessage(rejection.Stage) && (letter.Masked != nil || !r.stages.feedsRawSink()) {
		letter.Message = r.view.of(r.message, input, true)
	}
	if storable {
		r.result.Outputs = append(r.result.Outputs, letter)
	} else {
		r.result.Failure = cmp.Or(r.result.Failure, rejection)
	}
	return nil
}

// wouldReveal reports whether a rejected input may hold a value that a mask is meant to hide.
// A sink's mask applies to the binding's letters only if every sink has one, since the others need the values.
func (r *run) wouldReveal(rejection *reject.Error, input []byte, to *route) bool {
	routes := r.stages.routes
	everySinkMasks := len(routes) > 0 && !slices.ContainsFunc(routes, func(to *route) bool { return to.mask == nil })
	switch {
	case NeedsMessage(rejection.Stage):
		return r.stages.mask != nil || to != nil || everySinkMasks
	case to != nil || !everySinkMasks:
		return false
	}
	return slices.ContainsFunc(routes, func(to *route) bool { return to.mask.changes(input) })
}

// hasOnlyReferences reports whether the message names objects, and has nothing besides that any mask would change.
func (r *run) hasOnlyReferences() bool {
	if !r.refersToS3() || r.freeForm && r.bodyHasMaskedName() {
		return false
	}
	onlyMeta := r.encode(&format.Piece{Data: []byte("{}")})
	return !r.stages.mask.changes(onlyMeta) && !slices.ContainsFunc(r.stages.routes, func(to *route) bool { return to.mask.changes(onlyMeta) })
}

// notificationLetter holds the message, from which a replay reads the object again, and nothing of the object.
// It lists the names that the replay must mask.
func (r *run) notificationLetter(rejection *reject.Error, to *route) Output {
	redacted := &reject.Error{Stage: rejection.Stage, Sink: rejection.Sink, Reason: rejection.Reason}
	if !NeedsMessage(rejection.Stage) {
		redacted.Stage, redacted.Reason = Mask, rejection.Error()
	}
	names := r.maskedFor(to)
	if routes := r.stages.routes; to == nil && len(routes) > 0 {
		names = slices.DeleteFunc(slices.Clone(r.maskedFor(routes[0])), func(name string) bool {
			return !r.stages.mask.covers(name) && slices.ContainsFunc(routes, func(to *route) bool { return !to.mask.covers(name) })
		})
	}
	return Output{Sink: DeadLetters, Document: r.encode(&format.Piece{Data: r.payload.body}), Message: r.message, Masked: names, Rejection: redacted}
}

// count applies the limit on rejections. It blocks while they are being slowed down.
func (r *run) count(ctx context.Context, limit *reject.Limit, reason error) error {
	for {
		verdict := limit.Reject(reject.ID{MessageID: r.message.ID}, reason)
		if verdict.Fatal {
			r.stages.fatal.CompareAndSwap(nil, &verdict.Failure)
		} else if verdict.Failure != nil {
			r.stages.failingLog.Do(func() {
				r.stages.runner.options.Log.WithError(verdict.Failure).Error("Every document is being rejected")
			})
		}
		switch {
		case verdict.Stands:
			return nil
		case verdict.Fatal:
			return verdict.Failure
		case !retry.Sleep(ctx, reject.Interval):
			return context.Cause(ctx)
		}
	}
}

// Fatal returns an error once the limit on rejections is reached without any document being accepted.
func (s *Stages) Fatal() error {
	if err := s.fatal.Load(); err != nil {
		return *err
	}
	return nil
}
