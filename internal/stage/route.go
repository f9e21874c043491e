package stage

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"

	"source-sqs/document"
	"source-sqs/internal/reject"
)

// A route leads from one queue to a sink.
type route struct {
	sinkStages  // a copy, whose mask does not hash again what the binding's has hashed
	rejections  reject.Limit
	masked      []string // the names of the binding's mask and the sink's
	transformed bool     // by the binding, the command or the sink
}

func (s *Stages) newRoute(sink *sinkStages) *route {
	options := &s.runner.options
	own := *sink
	own.mask = sink.mask.after(s.mask)
	return &route{
		sinkStages:  own,
		rejections:  reject.Limit{Max: options.RejectionLimit, Subject: "the stages of the sink " + sink.Name},
		masked:      slices.Concat(s.mask.list(), sink.mask.list()),
		transformed: s.Binding.Transform+options.After.Transform+sink.Transform != "",
	}
}

// route gives the current result an output for each sink that takes it, and emits it.
func (r *run) route(ctx context.Context) error {
	taken := false
	for _, to := range r.stages.routes {
		if !r.stored.isFor(to.number) {
			continue
		}
		input, doc, err := r.copyFor(ctx, to)
		if rejection, ok := errors.AsType[*reject.Error](err); ok {
			rejection.Sink, r.result.SinkRejections = to.Name, append(r.result.SinkRejections, rejection)
			taken, err = true, r.setAside(ctx, &to.rejections, rejection, input, to)
		} else if to.rejections.Accept(); doc != nil {
			taken = true
			r.addOutput(to, doc)
		}
		if err != nil {
			return err
		}
	}
	if taken {
		r.stages.unrouted.Accept()
		return r.emit()
	}
	r.result.Rejection = &reject.Error{Stage: Route, Reason: "no sink takes the document: widen a sink's queues or filter, or drop it with the binding's filter"}
	if err := r.setAside(ctx, &r.stages.unrouted, r.result.Rejection, r.result.Document, nil); err != nil {
		return err
	}
	return r.emit()
}

// copyFor applies a sink's own stages. It returns the input of its filter, and its document, which is nil if it does not take it.
func (r *run) copyFor(ctx context.Context, to *route) (input, doc []byte, err error) {
	input = r.result.Document
	if m := to.mask.remaining(r.stored); m != nil {
		masked := r.buffer(len(input))
		*masked, err = m.applyToKeyed(*masked, input, r.result.UserKey, "mask the field in the binding, so that the key is its hash, or choose another key")
		if err != nil {
			return input, nil, err
		}
		input = *masked
	}
	if to.program == nil || r.stored.skipsSinkProgram() {
		return input, input, nil
	}
	result, err := r.runProgram(ctx, to.program, input, "")
	return input, result.Document, err
}

// applyToKeyed is apply, but rejects a document whose key gives away a hidden value.
func (m *mask) applyToKeyed(dst, doc []byte, key, fix string) ([]byte, error) {
	revealed := false
	masked, err := m.apply(dst, doc, func(value []byte) { revealed = revealed || reveals(key, value) })
	if err == nil && revealed {
		err = &reject.Error{Stage: Mask, Reason: "the document's key is a masked value: " + fix}
	}
	return masked, err
}

// reveals reports whether a key gives away a value. A very short value can be part of a key by chance.
func reveals(key string, value []byte) bool {
	const shortest = 4
	return key != "" && (key == string(value) || len(value) >= shortest && bytes.Contains([]byte(key), value))
}

func (r *run) addOutput(to *route, doc []byte) {
	out := Output{Sink: to.number, Document: doc, Masked: r.maskedFor(to)}
	switch {
	case to.keepsOriginals() && r.message.Body != nil:
		if slices.Contains(r.givenToRaw, to.number) {
			return
		}
		out.Message, r.givenToRaw = r.message, append(r.givenToRaw, to.number)
	case to.Raw:
		out.Message = r.messageOf(to, doc)
	case out.Masked != nil || to.transformed:
		out.Message = r.view.of(r.message, doc, out.Masked != nil)
	default:
		out.Message = r.message
	}
	r.result.Outputs = append(r.result.Outputs, out)
}

// maskedFor lists the names that are masked in a sink's documents, or with a nil sink in the binding's.
func (r *run) maskedFor(to *route) []string {
	names := r.stages.mask.list()
	if to != nil {
		names = to.masked
	}
	if earlier := r.stored.masked(); earlier != nil {
		return append(slices.Clip(earlier), names...)
	}
	return names
}

// messageOf makes a message of a document, for a sink that stores messages.
func (r *run) messageOf(to *route, doc []byte) *document.Message {
	m := *r.view.of(r.message, r.attributeSource(to, doc), true)
	if r.payload.pointer != nil { // an Extended Client would take the payload for a pointer
		m.Attributes = slices.DeleteFunc(slices.Clone(m.Attributes), isSizeAttribute)
	}
	if m.Body = bodyOf(doc, r.piece); r.result.HasPart { // a recording or a FIFO queue would keep one part of those with the same ID
		m.ID += "-" + strconv.Itoa(r.result.Part)
	}
	return &m
}

// attributeSource returns the document whose attributes a sink's message gets. The sink's own stages always apply to them.
func (r *run) attributeSource(to *route, doc []byte) []byte {
	if !to.KeepAttributes || to.Transform != "" {
		return doc
	}
	m := to.mask.remaining(r.stored)
	if m == nil {
		return r.untransformed
	}
	if masked, err := m.apply(nil, r.untransformed, nil); err == nil {
		return masked
	}
	return doc
}
