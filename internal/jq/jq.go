// Package jq runs a binding's filter, transform, key and time expressions on documents.
// Expressions see nothing but the document, and each run's time and memory are bounded.
package jq

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"source-sqs/internal/capacity"
	"source-sqs/internal/reject"
)

// Source holds the text of each stage's expression. An empty one is skipped.
type Source struct {
	Filter, Transform, Key, Time, Version, DeleteWhen string
	// KeepStamps has the transform keep the key, time, version and op that an earlier program gave the document.
	KeepStamps bool
	// Split is the binding's option, which says where _meta.parent has the siblings of an array.
	Split string
	// Memory is the limit of which a run may use a part. Zero is the process's.
	Memory capacity.Memory
}

// A Program is a compiled Source. It is safe for concurrent use.
type Program struct {
	filter, transform, key, time, version, deleteWhen *expression
	leaks                                             *leakCheck
	filterPaths                                       unseenPaths
	deletePaths                                       unseenPaths
	keyPaths, timePaths, versionPaths                 []*requirement
	keepStamps                                        bool

	running semaphore // calls of Apply
	limit   int       // on the memory of a run
}

// Result is what the stages made of one document.
type Result struct {
	Document  []byte // the input itself if no stage can change it, or else appended to dst[:0]
	DroppedBy string // "filter" or "transform"; Document is then nil
	Key       string
	Time      time.Time
	Version   string // a decimal number with no exponent, and no zeros or sign that it does not need
	Deleted   bool
}

func rejectf(format string, args ...any) error { return reject.New(format, args...) }

// Compile returns nil if source has no expression.
func Compile(source Source) (*Program, error) {
	if source.Filter+source.Transform+source.Key+source.Time+source.Version+source.DeleteWhen == "" {
		return nil, nil
	}
	p := &Program{keepStamps: source.KeepStamps, running: make(semaphore, max(2, runtime.GOMAXPROCS(0))), limit: limitOf(source.Memory)}
	for _, stage := range []struct {
		name, text string
		compiled   **expression
	}{
		{"filter", source.Filter, &p.filter},
		{"transform", source.Transform, &p.transform},
		{"key", source.Key, &p.key},
		{"time", source.Time, &p.time},
		{"version", source.Version, &p.version},
		{"deleteWhen", source.DeleteWhen, &p.deleteWhen},
	} {
		if stage.text == "" {
			continue
		}
		var err error
		if *stage.compiled, err = compile(stage.name, stage.text); err != nil {
			return nil, fmt.Errorf("%s %w", stage.name, err)
		}
	}
	if p.filter != nil {
		p.filterPaths = newUnseenPaths("filter", p.filter)
	}
	if p.transform != nil {
		p.leaks = newLeakCheck(p.transform, source)
	}
	p.keyPaths, p.timePaths, p.versionPaths = requirementsOf(p.key), requirementsOf(p.time), requirementsOf(p.version)
	if p.deleteWhen != nil {
		p.deletePaths = newUnseenPaths("deleteWhen", p.deleteWhen)
	}
	return p, nil
}

// Rewrites reports whether Apply makes a new document. A nil Program makes none.
func (p *Program) Rewrites() bool {
	return p != nil && (p.transform != nil || p.key != nil || p.time != nil || p.version != nil || p.deleteWhen != nil)
}

// Apply runs the stages on a document that is compact, valid for Flow, and has _meta last; so is the result.
// A fallbackKey marks a document that is not one of the user's records: a null key then gives
// fallbackKey, and a null time or version gives none. The error is an *reject.Error, or that of ctx.
func (p *Program) Apply(ctx context.Context, memory Memory, dst, document []byte, fallbackKey string) (Result, error) {
	b := newBudget(ctx, p.limit, memory, document)
	defer b.release()
	if memory.Claim == nil || !memory.Claim.Holds() { // the running calls may be waiting for what it holds
		if err := p.running.acquire(ctx); err != nil {
			return Result{}, err
		}
		b.running = p.running
	}

	if p.filter != nil {
		keep, err := p.filter.anyTrue(b, document)
		if err != nil {
			return Result{}, inStage("filter", err)
		}
		if !keep {
			return Result{DroppedBy: "filter"}, nil
		}
	}
	if !p.Rewrites() {
		return Result{Document: document}, nil
	}

	var result Result
	var err error
	if p.transform == nil {
		result.Document = appendUnstamped(dst[:0], document)
	} else if result.Document, err = p.appendTransformed(b, dst[:0], document); err != nil {
		return Result{}, inStage("transform", err)
	} else if result.Document == nil {
		return Result{DroppedBy: "transform"}, nil
	}
	if p.keepStamps {
		result.Document = restamp(result.Document, document)
	}
	if err := p.addStamps(b, &result, document, fallbackKey); err != nil {
		return Result{}, err
	}
	return result, nil
}

// appendTransformed returns nil if the transform drops the document.
func (p *Program) appendTransformed(b *budget, dst, document []byte) ([]byte, error) {
	value, found, err := p.transform.only(b, document)
	if err != nil || !found {
		return nil, err
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, rejectf("the result is %s; it must be an object, or empty to drop the document", describe(value))
	}
	if dst, err = b.appendDocument(dst, document, object, p.transform.fields); err != nil {
		return nil, err
	}
	return dst, p.leaks.check(b, document, dst)
}

func inStage(stage string, err error) error {
	if rejection, ok := errors.AsType[*reject.Error](err); ok {
		rejection.Stage = stage
	}
	return err
}

type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s semaphore) release() { <-s }
