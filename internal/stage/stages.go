package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/format"
	"source-sqs/internal/jq"
	"source-sqs/internal/reject"
	"source-sqs/spec"
)

// The stages, as their options and their rejections name them.
const (
	RoutingKeys = "routingKeys"
	Unwrap      = "unwrap"
	Objects     = "objects"
	Decode      = "decode"
	Split       = "split"
	Mask        = "mask"
	Filter      = "filter"
	Transform   = "transform"
	Key         = "key"
	Time        = "time"
	Version     = "version"
	DeleteWhen  = "deleteWhen"
	// Route is the stage in the rejection of a document that no sink takes.
	Route = "route"
)

// Names lists the stages that any of the bindings has, in the order in which they run.
func Names(bindings ...spec.Binding) (names []string) {
	for _, stage := range []struct {
		name string
		in   func(spec.Binding) bool
	}{
		{RoutingKeys, func(b spec.Binding) bool { return len(b.RoutingKeys) > 0 }},
		{Unwrap, func(b spec.Binding) bool { return len(b.Unwrap) > 0 }},
		{Objects, func(b spec.Binding) bool { return b.Objects != "" }},
		{Decode, func(b spec.Binding) bool { return len(b.Decode) > 0 || b.Encoding != "" }},
		{Split, spec.Binding.HasParts},
		{Mask, func(b spec.Binding) bool { return len(b.Mask) > 0 }},
		{Filter, func(b spec.Binding) bool { return b.Filter != "" }},
		{Transform, func(b spec.Binding) bool { return b.Transform != "" }},
		{Key, func(b spec.Binding) bool { return b.Key != "" }},
		{Time, func(b spec.Binding) bool { return b.Time != "" }},
		{Version, func(b spec.Binding) bool { return b.Version != "" }},
		{DeleteWhen, func(b spec.Binding) bool { return b.DeleteWhen != "" }},
	} {
		if slices.ContainsFunc(bindings, stage.in) {
			names = append(names, stage.name)
		}
	}
	return names
}

// Precedes reports whether one of a binding's stages runs before another.
func Precedes(first, second string) bool {
	order := []string{RoutingKeys, Unwrap, Objects, Decode, Split, Mask, Filter, Transform, Key, Time, Version, DeleteWhen}
	return slices.Index(order, first) < slices.Index(order, second)
}

// NeedsMessage reports whether a stage fails before there is a document that may be kept.
// The dead letter then holds the message, and its document is only a sample.
func NeedsMessage(stage string) bool {
	return stage == Unwrap || stage == Objects || stage == Decode || stage == Split || stage == Mask
}

// attendedAttempts is how often a download is tried while a user waits for it.
const attendedAttempts = 6

// Stages turn the messages of one queue into documents. They are safe for concurrent use.
type Stages struct {
	Binding spec.Binding
	// Retry is called after an error of S3 that is not the object's own, and reports whether to try again.
	// The default suits a command that a user waits for. Replace it before the first message.
	Retry func(ctx context.Context, attempt int, err error) bool
	// ChecksKept rejects a document that a filter keeps while it seems to misspell one of its fields. Set it before the first message.
	ChecksKept bool

	runner                 *Runner
	payloads               *s3.Client // nil if no binding reads from buckets
	objects                *jq.Query  // nil without that stage
	decode                 []string
	bodySplit, objectSplit format.Mode
	mask                   *mask       // nil without one
	program                *jq.Program // nil without filter, transform, key and time
	paths                  pathWatch   // of the program
	routes                 []*route    // to the sinks that take the queue
	hasParts               bool
	copies                 int // of a document, that can exist at once

	rejections reject.Limit
	unrouted   reject.Limit
	fatal      atomic.Pointer[error]
	failingLog rate.Sometimes
	backlog    *semaphore.Weighted // of the messages that the workers have
	counts     counts
}

// Bind compiles the stages of a binding, which must have its QueueURL.
func (r *Runner) Bind(binding spec.Binding) (*Stages, error) {
	s := &Stages{
		Binding: binding, runner: r,
		Retry: func(_ context.Context, attempt int, err error) bool {
			return attempt < attendedAttempts && !awserr.Permanent(err)
		},
		rejections: reject.Limit{Max: r.options.RejectionLimit, Subject: "the stages of " + binding.QueueURL},
		unrouted:   reject.Limit{Max: r.options.RejectionLimit, Subject: "the routing of " + binding.QueueURL},
		failingLog: rate.Sometimes{Interval: 30 * time.Second},
	}
	if err := s.compile(); err != nil {
		return nil, fmt.Errorf("the stages of %s: %w", binding.QueueURL, err)
	}
	s.hasParts = binding.HasParts()
	s.backlog, s.copies = s.newBacklog(), s.countCopies()
	return s, nil
}

func (s *Stages) compile() (err error) {
	b := s.Binding
	if s.mask, err = newMask(b.Mask, s.runner.options.MaskKey); err != nil {
		return err
	}
	for _, sink := range s.runner.sinks {
		if sink.queues.Matches(b.QueueName()) {
			s.routes = append(s.routes, s.newRoute(sink))
		}
	}
	if s.payloads = s.runner.options.S3; s.runner.options.S3For != nil {
		s.payloads = s.runner.options.S3For(b)
	}
	switch {
	case len(b.PayloadBuckets) > 0 && s.payloads == nil:
		return errors.New("it has payload buckets, so Options.S3 is required")
	case len(b.Mask) > 0 && s.feedsRawSink():
		return errors.New("it has a mask, so it cannot feed a sink that stores messages as they were received: give that sink format json")
	}
	if b.Objects != "" {
		if s.objects, err = jq.CompileQuery(b.Objects, s.runner.options.Memory); err != nil {
			return fmt.Errorf("%s %w", Objects, err)
		}
	}
	for _, encoding := range b.Decode {
		s.decode = append(s.decode, string(encoding))
	}
	if s.bodySplit = modeOf(b, func(field, text string) { err = errors.New(field + " " + text) }); err != nil {
		return err
	}
	s.bodySplit.Masked, s.bodySplit.Unchecked = s.masks, true
	s.objectSplit = s.bodySplit
	s.objectSplit.Kind = cmp.Or(s.bodySplit.Kind, format.KindAuto)
	s.runner.watchNames(s.mask, "queue", b.QueueName())
	for _, name := range s.bodySplit.Path() {
		if s.masks(name) {
			return fmt.Errorf("split makes documents of what is inside %q, which is masked: mask the fields inside it", name)
		}
	}
	source := jq.Source{Filter: b.Filter, Transform: b.Transform, Key: b.Key, Time: b.Time, Version: b.Version, DeleteWhen: b.DeleteWhen, Split: b.Split}
	source.Memory = s.runner.options.Memory
	if s.program, err = jq.Compile(source); s.program != nil {
		s.paths.check = s.program.NewPathCheck()
	}
	return err
}

// masks reports whether the binding's mask, or that of any of its sinks, covers a name.
func (s *Stages) masks(name string) bool {
	return s.mask.covers(name) || slices.ContainsFunc(s.routes, func(r *route) bool { return r.mask.covers(name) })
}

func (s *Stages) feedsRawSink() bool {
	return slices.ContainsFunc(s.routes, func(r *route) bool { return r.keepsOriginals() })
}

// Direct reports whether each message's plain document goes unchanged to one sink, so that no stage needs to run.
func (s *Stages) Direct() (sink int, ok bool) {
	if len(s.Binding.Unwrap) > 0 || s.Binding.HasStages() || s.runner.after != nil || len(s.routes) != 1 {
		return 0, false
	}
	only := s.routes[0]
	return only.number, only.mask == nil && only.program == nil && !only.Edited
}

// Sinks returns the numbers of the sinks that the queue feeds.
func (s *Stages) Sinks() (numbers []int) {
	for _, r := range s.routes {
		numbers = append(numbers, r.number)
	}
	return numbers
}

// SinkSet names the sinks that the queue feeds. It is equal for queues that feed the same ones.
func (s *Stages) SinkSet() string { return fmt.Sprint(s.Sinks()) }

// Expands reports whether a message's documents can be much larger than the message.
func (s *Stages) Expands() bool {
	return s.hasParts || len(s.decode) > 0 || len(s.Binding.PayloadBuckets) > 0
}
