package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unique"

	"github.com/google/uuid"

	"source-sqs/capture"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
)

var (
	errUntransformed = errors.New("its transform failed, so it has every field that the transform would have removed: " +
		"correct the binding's transform, or write transform: . to store it as it is")
	errNoDocument = errors.New("it holds no document")
	errNoOrigin   = errors.New("its document has no _meta.queueUrl and _meta.messageId, which stages and masks need: put them back")
	errNoOriginal = errors.New("its document is only a sample, and its original message is missing or has another messageId: put that back")
	errNoMessage  = errors.New("it does not hold its original message, which a sink with format raw stores: replay it to sinks with format json")
	errUnmasked   = errors.New("its message was to be masked, and would be stored unmasked: give --config a file with a mask for each name in the letter's masked")
	errCollision  = errors.New("a letter for another index had the same ID: replay each index's letters by themselves")
)

// prepare returns what is still to be written for a letter, or the outcome of one that leaves nothing to write.
// An err ends the replay.
func (r *Letters) prepare(ctx context.Context, l *letter) (items []capture.Item, outcome, err error) {
	stages, outcome := r.resumePoint(l)
	if outcome != nil {
		return nil, outcome, nil
	}
	var whole *progress
	if l.Stage != "" && l.Stage != stage.Route {
		// If its whole message has to be run again, that also replaces the letters of the message's single documents.
		if err := r.rerunOnce(ctx, stages, l); err != nil {
			return nil, nil, err
		}
		switch whole = r.rerun[l.rerunID()]; {
		case whole != nil && (whole.failure == nil || stage.NeedsMessage(l.Stage) || groupOf(&l.stored).ID != ""):
			return nil, whole.outcome(), nil
		case stage.NeedsMessage(l.Stage):
			return nil, errNoOriginal, nil
		}
	}
	if items, outcome = r.runDocument(ctx, stages, l); whole != nil {
		items = slices.DeleteFunc(items, func(item capture.Item) bool { return whole.known[r.markOf(item)] })
	}
	return items, outcome, context.Cause(ctx)
}

// resumePoint notes in a letter's stored document which stages it has been through and which sink it is for.
func (r *Letters) resumePoint(l *letter) (*stage.Stages, error) {
	s := &l.stored
	if l.Document == nil {
		return nil, errNoDocument
	}
	s.Masked = l.Masked
	s.SkipBinding = l.Stage == "" || l.Stage == stage.Route || l.Sink != "" && !stage.NeedsMessage(l.Stage)
	if l.Stage == "" || l.Sink != "" {
		to, err := r.sinkFor(l)
		if err != nil {
			return nil, err
		}
		// A letter that names the sink that rejected it has been through that sink's transform. No other has.
		s.OnlySink, s.SkipSinkProgram = &to, l.Stage == "" && l.Sink != ""
		if l.Stage != "" && s.SkipBinding && !r.Sinks[to].hasProgram() {
			return nil, fmt.Errorf("it has not been through the filter and transform of the sink %.100q: give --config a file in which that sink has them", l.Sink)
		}
	}
	if s.QueueURL == "" && (l.Stage != "" || len(r.Sinks[*s.OnlySink].Mask) > 0 || !s.SkipSinkProgram && r.Sinks[*s.OnlySink].hasProgram()) {
		return nil, errNoOrigin
	}
	if original := l.Original; l.holdsMessage() {
		s.Message = *original
	} else if original != nil && l.Stage == "" {
		s.Message.Body, s.Message.Attributes, s.Message.TraceHeader = original.Body, original.Attributes, original.TraceHeader
		s.Message.GroupID = cmp.Or(original.GroupID, s.Message.GroupID)
	}
	stages, err := r.stagesFor(s)
	switch {
	case err != nil || s.SkipBinding || stages.Binding.HasStages():
	case !r.hasBinding(s):
		err = fmt.Errorf("it has not been through all the stages of the queue %.100q, since one failed: give --config a file with a binding for that queue", s.QueueName())
	case l.Stage == stage.Transform:
		err = errUntransformed
	}
	return stages, err
}

func (s Sink) hasProgram() bool { return s.Filter+s.Transform != "" }

// sinkFor finds the sink that rejected a letter. A sole sink without a name of its own takes the letters of any,
// unless they would bypass its filter or transform.
func (r *Letters) sinkFor(l *letter) (int, error) {
	if len(r.Sinks) == 1 && (l.Sink == "" || !r.Sinks[0].Named && (l.Stage != "" || !r.Sinks[0].hasProgram())) {
		return 0, nil
	}
	var found []int
	for i, s := range r.Sinks {
		if s.Name == l.Sink || l.Sink == "" && s.Kind == l.Plugin {
			found = append(found, i)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case l.Sink != "":
		return 0, fmt.Errorf("it is for the sink %.100q, and no sink has that name: give the name to the sink that should take it", l.Sink)
	}
	return 0, fmt.Errorf("it names no sink, and %d sinks are of its kind, %.100q: replay it with only the sink that should take it", len(found), l.Plugin)
}

// runDocument returns the items of a letter's document. If any sink's stages fail it returns none, so that the next repair repeats none.
func (r *Letters) runDocument(ctx context.Context, stages *stage.Stages, l *letter) (items []capture.Item, outcome error) {
	s, unrouted := &l.stored, false
	if l.Stage == "" && s.Message.Body == nil {
		s.Message.Body = s.Document // for a sink that forwards messages
	}
	if s.QueueURL == "" { // another program's document, to which no stage applies
		items = []capture.Item{{Route: *s.OnlySink, Document: s.Document, Message: &s.Message}}
	} else {
		for result, err := range stages.Resume(ctx, s) {
			if outcome = err; err == nil {
				items, outcome = itemsOf(s, groupOf(s), result)
				unrouted = isUnrouted(result)
			}
		}
	}
	switch {
	case unrouted && l.Stage != "" && s.OnlySink != nil && takenByAny(ctx, stages, *s):
		return nil, errDropped // the capture gave it to those others
	case outcome != nil:
		return nil, outcome
	case l.Stage == "":
		return r.withOwnID(l, items[0])
	case s.Message.Body == nil && slices.ContainsFunc(items, func(item capture.Item) bool { return r.Sinks[item.Route].Raw }):
		return nil, errNoMessage
	}
	return r.withoutRepeats(l, items), nil
}

func takenByAny(ctx context.Context, stages *stage.Stages, stored stage.Stored) (taken bool) {
	stored.OnlySink = nil
	for result, err := range stages.Resume(ctx, &stored) {
		taken = err == nil && len(result.Outputs) > 0
	}
	return taken
}

// withoutRepeats leaves out the items of the raw sinks that have been given a letter's message.
func (r *Letters) withoutRepeats(l *letter, items []capture.Item) []capture.Item {
	return slices.DeleteFunc(items, func(item capture.Item) bool {
		if !r.Sinks[item.Route].Raw {
			return false
		}
		id := digestOf(item.QueueURL, l.stored.Message.ID, r.Sinks[item.Route].Name)
		given := r.givenToRaw[id] || r.options.SameSinks && slices.Contains(l.RawSinks, r.Sinks[item.Route].Name)
		r.givenToRaw[id] = true
		return given
	})
}

// withOwnID gives the item that a sink rejected the ID that it had. A letter without an ID gets one that is the
// same on every replay. An ID chosen by another program may not be unique, so only an index gets it.
func (r *Letters) withOwnID(l *letter, item capture.Item) ([]capture.Item, error) {
	differs := func() bool {
		return l.ID != "" && l.ID != (&sink.Record{QueueURL: item.QueueURL, Name: item.Name, Key: item.Key(), Meta: item.Meta}).ID()
	}
	if differs() {
		item.UserKey = "" // this _meta.key did not come from the key stage
	}
	switch to, m := r.Sinks[item.Route], item.Message; {
	case to.KeyedByID && differs():
		item.QueueURL, item.Name, item.HasPart, m.ID, m.SequenceNumber = "", "", false, l.ID, ""
		id, index := digestOf(l.ID), unique.Make(l.Target)
		if l.foreignID, r.indexOf[id] = id, cmp.Or(r.indexOf[id], index); r.indexOf[id] != index {
			r.collided[id] = true
			return nil, errCollision
		}
	case m.ID == "":
		// The timestamp tells apart files that were saved under one name, and the document tells apart
		// the letters that come to one position as those before them are removed.
		m.ID = uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%s#%d@%s%s", l.file.Name(), l.Position, l.Timestamp, l.Document)).String()
	case to.Raw && item.HasPart && l.Original == nil: // a recording would keep one part of those with the same ID
		m.ID += "-" + strconv.Itoa(item.Part)
	}
	return []capture.Item{item}, nil
}

// rerunOnce stores all the documents of a letter's message, if its file asks for that, and notes the first reason why one was not stored.
func (r *Letters) rerunOnce(ctx context.Context, stages *stage.Stages, l *letter) error {
	id, group := l.rerunID(), groupOf(&l.stored)
	if r.rerun[id] != nil {
		return nil
	}
	original, err := l.file.originalOf(ctx, id)
	if original == nil || err != nil {
		return err
	}
	p := newProgress(original.AlreadyStored)
	for result, outcome := range stages.Resume(ctx, &stage.Stored{Message: *original.Original, OnlySink: l.stored.OnlySink}) {
		var items []capture.Item
		if outcome == nil {
			switch items, outcome = itemsOf(&l.stored, group, result); {
			case slices.ContainsFunc(items, original.lacksMask):
				items, outcome = nil, errUnmasked
			case isUnrouted(result) && l.Sink != "":
				outcome = errDropped
			case outcome != nil:
				outcome = fmt.Errorf("part %d of its message: %w", result.Part, outcome)
			}
		}
		if outcome == nil && r.blocked.Has(group) {
			items, outcome = nil, sqsmodel.ErrBlocked
		}
		if err = r.write(ctx, p, group, r.withoutRepeats(original, items)); err == nil && outcome != nil {
			err = r.add(ctx, group, nil, outcome, p.note)
		}
		if err != nil || isFailure(outcome) && group.ID != "" {
			break
		}
	}
	if err == nil {
		err = r.flush(ctx)
	}
	if r.rerun[id] = p; p.grew && (err != nil || p.outcome() != nil) {
		l.file.partlyStored[original.Position] = p.marks
	}
	if p.failure == nil {
		p.known, p.marks = nil, nil // no letter of the message will be run by itself
	}
	return err
}
