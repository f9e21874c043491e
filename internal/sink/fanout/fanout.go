// Package fanout is the sink that routes each document to the sinks that take it.
// A document is committed once all of those have committed it.
package fanout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"sync"

	"source-sqs/capture"
	"source-sqs/internal/jq"
	"source-sqs/internal/message/streak"
	"source-sqs/internal/sqs/sqsmodel"
)

// A Branch is one sink, with the rules for what it takes.
type Branch struct {
	Name string
	Sink capture.Sink
	// Queues are patterns for the names of the queues that feed it, in which * stands for any text. None means all.
	Queues []string
	// Program is its filter and transform, or nil.
	Program *jq.Program
	// Raw is set if it stores the message as received, so that it needs only one part of each.
	Raw bool
}

// Takes reports whether a queue of this name matches the patterns of a [Branch].
func Takes(patterns []string, queueName string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, queueName) // the configuration has checked the pattern
		return matched
	})
}

// Copy returns the branch's own copy of a document, or nil if it does not take it. The error is that of its Program.
func (b Branch) Copy(ctx context.Context, queueURL string, doc []byte) ([]byte, error) {
	switch {
	case !Takes(b.Queues, sqsmodel.QueueName(queueURL)):
		return nil, nil
	case b.Program == nil:
		return doc, nil
	}
	result, err := b.Program.Apply(ctx, nil, doc, "")
	return result.Document, err
}

// Options say what becomes of a document that no branch takes, or that a branch's filter or transform fails on.
type Options struct {
	// Rejects stores it as a dead letter. If it is nil, the document is declined. The caller closes it.
	Rejects capture.Sink
	// MaxConsecutiveRejections is as in [capture.Options].
	MaxConsecutiveRejections int
	// OnFailing, if set, is called for each rejection while that limit is reached.
	OnFailing func(error)
}

// A Sink implements [capture.Sink].
type Sink struct {
	branches []*branch
	options  Options
	unrouted streak.Counter
	routes   sync.Map  // a []*branch for each queue URL
	writes   sync.Pool // of *write

	done context.Context
	stop context.CancelCauseFunc
}

type branch struct {
	Branch
	number     int
	rejections streak.Counter
}

var _ capture.QueueFlusher = (*Sink)(nil)

// New returns a Sink, which closes the branches' sinks when it is closed.
func New(branches []Branch, options Options) *Sink {
	s := &Sink{options: options, writes: sync.Pool{New: func() any { return &write{outputs: make([]output, len(branches))} }}}
	s.unrouted.Limit = options.MaxConsecutiveRejections
	s.done, s.stop = context.WithCancelCause(context.Background())
	for i, b := range branches {
		s.branches = append(s.branches, &branch{Branch: b, number: i, rejections: streak.Counter{Limit: options.MaxConsecutiveRejections}})
		go func() {
			select {
			case <-b.Sink.Done():
				s.stop(nil) // that sink gives its reason when it is closed
			case <-s.done.Done():
			}
		}()
	}
	return s
}

func (s *Sink) branchesOf(queueURL string) []*branch {
	if known, ok := s.routes.Load(queueURL); ok {
		return known.([]*branch)
	}
	name := sqsmodel.QueueName(queueURL)
	route := slices.DeleteFunc(slices.Clone(s.branches), func(b *branch) bool { return !Takes(b.Queues, name) })
	s.routes.Store(queueURL, route)
	return route
}

// Route names the set of sinks that a queue feeds. It suits [capture.Options.Pool].
func (s *Sink) Route(queueURL string) (route string) {
	for _, b := range s.branchesOf(queueURL) {
		route += strconv.Itoa(b.number) + " "
	}
	return route
}

// Flush flushes every branch.
func (s *Sink) Flush() {
	for _, b := range s.branches {
		b.Sink.Flush()
	}
}

// FlushQueue flushes what the branches hold of one queue.
func (s *Sink) FlushQueue(queueURL string) {
	for _, b := range s.branchesOf(queueURL) {
		capture.FlushQueue(b.Sink, queueURL)
	}
}

// Done is closed once any branch can commit nothing more.
func (s *Sink) Done() <-chan struct{} { return s.done.Done() }

// Failing reports whether MaxConsecutiveRejections is reached by the named branch's
// filter or transform, or by documents that no branch takes.
func (s *Sink) Failing(name string) bool {
	return s.unrouted.State() != streak.BelowLimit ||
		slices.ContainsFunc(s.branches, func(b *branch) bool { return b.Name == name && b.rejections.State() != streak.BelowLimit })
}

// Close closes the branches concurrently, so that one that is down does not use up the others' time.
func (s *Sink) Close(ctx context.Context) error {
	failures := make([]error, len(s.branches))
	var closing sync.WaitGroup
	for i, b := range s.branches {
		closing.Go(func() {
			if failures[i] = b.Sink.Close(ctx); failures[i] != nil && len(s.branches) > 1 {
				failures[i] = fmt.Errorf("the sink %s: %w", b.Name, failures[i])
			}
		})
	}
	closing.Wait()
	s.stop(nil)
	if cause := context.Cause(s.done); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return cmp.Or(failures...)
}
