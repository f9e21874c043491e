package message

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"source-sqs/internal/format"
	"source-sqs/internal/jq"
	"source-sqs/internal/reject"
	"source-sqs/spec"
)

// The stages before those of package jq, as a [Rejection] names them.
const (
	stageUnwrap = "unwrap"
	stageDecode = "decode"
	stageSplit  = "split"
)

// StageNames lists the stages by their options, in the order in which they run.
func StageNames() []string {
	return []string{"routingKeys", stageUnwrap, stageDecode, stageSplit, "filter", "transform", "key", "time"}
}

// HasStage reports whether a binding runs one of the [StageNames].
func HasStage(b spec.Binding, name string) bool {
	return map[string]bool{
		"routingKeys": len(b.RoutingKeys) > 0, stageUnwrap: len(b.Unwrap) > 0, stageDecode: len(b.Decode) > 0, stageSplit: b.HasParts(),
		"filter": b.Filter != "", "transform": b.Transform != "", "key": b.Key != "", "time": b.Time != "",
	}[name]
}

// Stages turn the messages of one binding into documents. They are safe for concurrent use.
type Stages struct {
	binding                spec.Binding
	decode                 []string
	bodySplit, objectSplit format.Mode
	program                *jq.Program   // nil without filter, transform, key and time
	paths                  *jq.PathCheck // nil unless the program reads a path that documents should have
	keptAny                atomic.Bool
	runs                   sync.Pool // of *run
}

// A Part is one result of the stages: a document, or a rejection.
type Part struct {
	Number    int
	Document  []byte // if it is rejected, the input as it was
	Key       string
	Time      time.Time
	Rejection *Rejection

	// Input is the document before filter, transform, key and time.
	Input []byte
	// DroppedBy is set, to filter or transform, only by [Binding.Trace].
	DroppedBy string
}

// A Rejection says why a stage failed.
type Rejection = reject.Error

// NewStages compiles a binding's stages.
func NewStages(binding spec.Binding) (*Stages, error) {
	s := &Stages{binding: binding, runs: sync.Pool{New: func() any { return new(run) }}}
	for _, encoding := range binding.Decode {
		s.decode = append(s.decode, string(encoding))
	}
	var err error
	if s.bodySplit, err = format.ParseMode(binding.Split); err != nil {
		return nil, fmt.Errorf("split %w", err)
	}
	if s.objectSplit = s.bodySplit; binding.Split == "" {
		s.objectSplit, _ = format.ParseMode("lines")
	}
	s.program, err = jq.Compile(jq.Source{Filter: binding.Filter, Transform: binding.Transform, Key: binding.Key, Time: binding.Time, Split: binding.Split})
	if s.program != nil {
		s.paths = s.program.NewPathCheck()
	}
	return s, err
}

// CheckPaths returns an error while no document has been kept, and an expression reads a path that no document has had.
func (s *Stages) CheckPaths() error {
	if s.paths == nil || s.keptAny.Load() {
		return nil
	}
	missing, found := s.paths.Missing()
	if !found {
		return nil
	}
	fix := "correct it"
	if missing.Nearest != "" {
		fix = fmt.Sprintf("did you mean %s? Correct it", missing.Nearest)
	}
	return fmt.Errorf("the %s reads %s, which no document has had: %s or, if the field is usually absent, write %[2]s?", missing.Stage, missing.Path, fix)
}

// notePaths records what became of a document, for CheckPaths.
func (s *Stages) notePaths(input []byte, kept bool) {
	switch {
	case s.paths == nil || s.keptAny.Load():
	case kept:
		s.keptAny.Store(true)
	default:
		s.paths.Observe(input)
	}
}

// Expands reports whether a message's documents can be much larger than the message.
func (s *Stages) Expands() bool { return s.binding.HasParts() || len(s.decode) > 0 }

func (s *Stages) reads(bucket string) bool { return slices.Contains(s.binding.PayloadBuckets, bucket) }

// RunDocument applies filter, transform, key and time to a document. It returns nil if they drop it.
func (s *Stages) RunDocument(ctx context.Context, document []byte) (*Part, error) {
	part := &Part{Document: document}
	if _, droppedBy, err := s.applyProgram(ctx, part, nil, ""); err != nil || droppedBy != "" {
		return nil, err
	}
	return part, nil
}

// applyProgram changes part in place. It builds a changed document in scratch, which it returns for reuse.
func (s *Stages) applyProgram(ctx context.Context, part *Part, scratch []byte, fallbackKey string) (_ []byte, droppedBy string, err error) {
	if s.program == nil {
		return scratch, "", nil
	}
	result, err := s.program.Apply(ctx, scratch, part.Document, fallbackKey)
	s.notePaths(part.Document, result.Document != nil)
	if failure, ok := errors.AsType[*reject.Error](err); ok {
		part.Rejection = &Rejection{Stage: failure.Stage, Reason: failure.Reason, Detail: failure.Detail}
		return scratch, "", nil
	}
	if err != nil || result.DroppedBy != "" {
		return scratch, result.DroppedBy, err
	}
	if &result.Document[0] != &part.Document[0] {
		scratch = result.Document
	}
	part.Document, part.Key, part.Time = result.Document, result.Key, result.Time
	return scratch, "", nil
}
