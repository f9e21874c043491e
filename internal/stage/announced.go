package stage

import (
	"context"
	"errors"
	"slices"

	"source-sqs/internal/format"
	"source-sqs/internal/reject"
	"source-sqs/internal/stage/s3event"
)

// readAnnounced reads the objects that the binding's expression gives for the body or, if it gives none, the body.
// It runs on a worker, unlike the recognition of a notification, since an expression can be slow.
func (r *run) readAnnounced(ctx context.Context) error {
	r.setMeta(nil)
	results, err := r.stages.objects.Results(ctx, r.expressionMemory(), r.encode(&format.Piece{Data: r.payload.body}))
	r.reset()
	if rejection, ok := errors.AsType[*reject.Error](err); ok {
		return r.rejectPiece(ctx, Objects, errors.New(rejection.Reason), r.payload.body)
	} else if err != nil {
		return err
	}
	if len(results) == 0 {
		return r.readBody(ctx)
	}
	event, err := s3event.FromReferences(results)
	if err != nil {
		return r.rejectPiece(ctx, Objects, err, r.payload.body)
	}
	r.event, r.freeForm = &event, true
	return r.readObjects(ctx)
}

// bodyHasMaskedName reports whether the message, as it was received, has a field that any mask hides.
func (r *run) bodyHasMaskedName() bool {
	namedIn := func(m *mask) bool {
		w := maskWriter{mask: m}
		if m != nil {
			w.inspectText(r.payload.body)
		}
		return w.leaked != nil || w.mistyped() != ""
	}
	return namedIn(r.stages.mask) || slices.ContainsFunc(r.stages.routes, func(to *route) bool { return namedIn(to.mask) })
}
