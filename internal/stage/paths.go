package stage

import (
	"fmt"
	"iter"
	"sync/atomic"

	"source-sqs/internal/jq"
)

// A pathWatch looks for a mistyped path in a program, until that keeps a document.
type pathWatch struct {
	check   *jq.PathCheck // nil unless the program reads a path that documents should have
	keptAny atomic.Bool
}

func (w *pathWatch) note(input []byte, kept bool) {
	switch {
	case w.keptAny.Load():
	case kept:
		w.keptAny.Store(true)
	case w.check != nil:
		w.check.Observe(input)
	}
}

func (w *pathWatch) err() error {
	if w.check == nil || w.keptAny.Load() {
		return nil
	}
	missing, found := w.check.Missing()
	if !found {
		return nil
	}
	fix := "correct it"
	if missing.Nearest != "" {
		fix = fmt.Sprintf("did you mean %s? Correct it", missing.Nearest)
	}
	return fmt.Errorf("the %s reads %s, which no document has had: %s or, if the field is usually absent, write %[2]s?", missing.Stage, missing.Path, fix)
}

// CheckPaths returns an error while no document has been kept, and an expression reads a path that no document has had.
func (s *Stages) CheckPaths() error { return s.paths.err() }

// CheckPaths is [Stages.CheckPaths] for Options.After, over what [Stages.Resume] has been given of any queue.
func (r *Runner) CheckPaths() error { return r.afterPaths.err() }

// noteAfterPaths records what Options.After made of each result. That sees nothing until the binding has kept a document.
func (s *Stages) noteAfterPaths(stored *Stored, results iter.Seq2[*Result, error]) iter.Seq2[*Result, error] {
	watch := &s.runner.afterPaths
	if watch.check == nil {
		return results
	}
	return func(yield func(*Result, error) bool) {
		results(func(result *Result, err error) bool {
			reached := s.program == nil || stored.SkipBinding || s.paths.keptAny.Load()
			if err == nil && reached && (result.Rejection == nil || result.Rejection.Stage == Route) {
				watch.note(result.Document, result.DroppedBy == "")
			}
			return yield(result, err)
		})
	}
}
