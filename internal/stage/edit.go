package stage

import (
	"context"
	"errors"

	"source-sqs/internal/jq"
	"source-sqs/internal/reject"
)

// edit applies the binding's stages from mask to time to the current result's document, routes it and emits it.
func (r *run) edit(ctx context.Context, fallbackKey string) error {
	s := r.stages
	err := r.applyMask()
	if err == nil && s.program != nil && !r.stored.skipsBinding() {
		err = r.applyProgram(ctx, s.program, fallbackKey)
		s.paths.note(r.result.Input, err == nil && r.result.DroppedBy == "")
	}
	if err == nil && s.runner.after != nil && r.result.DroppedBy == "" {
		err = r.applyProgram(ctx, s.runner.after, "")
	}
	if rejection, ok := errors.AsType[*reject.Error](err); ok {
		return r.reject(ctx, rejection)
	} else if err != nil {
		return err
	}
	if s.rejections.Accept(); r.result.DroppedBy != "" {
		return r.emit()
	}
	if r.result.Deleted {
		s.counts.deletes.Add(1)
	}
	return r.route(ctx)
}

func (r *run) applyMask() error {
	m := r.stages.mask.remaining(r.stored)
	if m == nil {
		return nil
	}
	masked := r.buffer(len(r.result.Document))
	var err error
	if r.result.UserKey == "" || r.stages.Binding.Key != "" && !r.stored.skipsBinding() {
		*masked, err = m.apply(*masked, r.result.Document, nil)
	} else { // a stored document, which keeps its key
		*masked, err = m.applyToKeyed(*masked, r.result.Document, r.result.UserKey, "replay an archive with --stages run, and remove _meta.key from a dead letter")
	}
	if err == nil {
		r.result.unmasked, r.result.Input, r.result.Document = r.result.Document, *masked, *masked
	}
	return err
}

func (r *run) applyProgram(ctx context.Context, program *jq.Program, fallbackKey string) error {
	r.untransformed = r.result.Document
	result, err := r.runProgram(ctx, program, r.result.Document, fallbackKey)
	if r.result.DroppedBy = result.DroppedBy; err == nil && result.DroppedBy == "" {
		r.result.Document = result.Document
		if program == r.stages.program && &result.Document[0] != &r.result.Input[0] {
			r.takeStamps(result)
		}
	}
	return err
}

// takeStamps adopts what the binding's program added to _meta. Without a time stage, the record keeps its own time.
func (r *run) takeStamps(result jq.Result) {
	r.result.UserKey, r.result.Version, r.result.Deleted = result.Key, result.Version, result.Deleted
	if r.stages.Binding.Time != "" {
		r.result.Time = result.Time
	} else if !r.result.Time.IsZero() {
		r.result.Document = append(appendTime(result.Document[:len(result.Document)-len("}}")], r.result.Time), "}}"...)
	}
}

// runProgram builds a changed document in one of the run's buffers.
func (r *run) runProgram(ctx context.Context, program *jq.Program, doc []byte, fallbackKey string) (jq.Result, error) {
	var expected int
	if program.Rewrites() {
		expected = len(doc)
	}
	scratch := r.buffer(expected)
	result, err := program.Apply(ctx, r.expressionMemory(), *scratch, doc, fallbackKey)
	if size := len(result.Document); !r.hasRoomFor(size) {
		// A document that has grown is made again, since any number of runs could otherwise wait with one each.
		if err := r.waitForRoom(ctx, size); err != nil {
			if rejection, ok := errors.AsType[*reject.Error](err); ok {
				rejection.Stage = Transform
			}
			return jq.Result{}, err
		}
		result, err = program.Apply(ctx, r.expressionMemory(), *scratch, doc, fallbackKey)
	}
	if err == nil && r.stages.ChecksKept {
		if err := program.CheckKept(doc, result.DroppedBy != Filter); err != nil {
			return jq.Result{}, err
		}
	}
	if result.Document != nil && &result.Document[0] != &doc[0] {
		*scratch = result.Document
	}
	return result, err
}
