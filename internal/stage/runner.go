// Package stage turns a message into documents, and says which sinks each one goes to. Every command uses it.
//
// A [Runner] holds what the bindings of one configuration share, and [Stages] are those of one queue.
// To follow a message through the source, read these files in order:
//
//	unwrap.go   its SNS envelope is removed, and a pointer or an S3 notification is recognised
//	workers.go  in a capture, it waits for a worker
//	read.go     its body or its objects, which announced.go may find, are decoded and split into pieces
//	edit.go     each piece is masked, filtered and transformed, and gets its key and time
//	route.go    each sink that takes it gets its own copy, or it becomes a dead letter
package stage

import (
	"cmp"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/sirupsen/logrus"

	"source-sqs/internal/capacity"
	"source-sqs/internal/jq"
	"source-sqs/spec"
)

// Options are what the bindings of a configuration share. The zero value has one sink, which takes everything.
type Options struct {
	// S3 reads the bindings' PayloadBuckets. It may be nil if they have none.
	S3 *s3.Client
	// S3For, if set, takes the place of S3. It returns the client for a binding's region and role.
	S3For func(spec.Binding) *s3.Client
	// MaskKey is the key of the hashes that masks make.
	MaskKey spec.Secret
	// Sinks are in the order that [Output.Sink] refers to.
	Sinks []SinkRule
	// After is a filter and a transform that follow each binding's own, as a replay's flags do.
	After jq.Source

	// DeadLetters is set if rejected documents can be stored. Otherwise a rejection fails its whole message.
	DeadLetters bool
	// RejectionLimit is max_consecutive_rejections. Zero means no limit.
	RejectionLimit int
	// IsOutput, if set, recognises the objects that are written for a queue. Notifications of them are not followed.
	IsOutput func(queueName, bucket, key string) bool

	// Memory is the limit that the stages keep to. Zero is the process's.
	Memory capacity.Memory

	Log logrus.FieldLogger
}

// A SinkRule says what one sink takes, and in which form.
type SinkRule struct {
	Name string
	// Queues are patterns for the names of the queues that feed it, in which * stands for any text. None means all.
	Queues []string

	Mask              spec.Mask
	Filter, Transform string

	// Raw is set if it stores each message once, as it was received.
	Raw bool
	// Edited makes a Raw sink take each document as a message of its own, without _meta.
	Edited bool
	// KeepAttributes gives such a message the attributes that it had before the last transform, which is then of its body alone.
	KeepAttributes bool
}

// A Runner compiles the stages of bindings. It is safe for concurrent use.
type Runner struct {
	options    Options
	pool       *capacity.Pool
	sinks      []*sinkStages
	after      *jq.Program // nil without Options.After
	afterPaths pathWatch
	buckets    sync.Map    // a *payloadBucket for each bucketKey
	unmatched  sync.Map    // an *unmatchedName for each name of each mask
	warnsEarly atomic.Bool // of those names
	runs       sync.Pool   // of *run
}

// sinkStages are a compiled SinkRule.
type sinkStages struct {
	SinkRule
	number  int
	queues  QueueMatcher
	mask    *mask       // nil without one
	program *jq.Program // nil without a filter or a transform
}

// NewRunner compiles the sinks' own stages.
func NewRunner(options Options) (_ *Runner, err error) {
	if len(options.Sinks) == 0 {
		options.Sinks = []SinkRule{{}}
	}
	options.Log = cmp.Or[logrus.FieldLogger](options.Log, &logrus.Logger{Out: io.Discard})
	options.Memory = cmp.Or(options.Memory, capacity.ProcessMemory())
	options.After.KeepStamps, options.After.Memory = true, options.Memory
	r := &Runner{options: options, pool: options.Memory.NewPool()}
	r.runs.New = func() any { return &run{claim: r.pool.NewClaim()} }
	for number, rule := range options.Sinks {
		s := &sinkStages{SinkRule: rule, number: number, queues: NewQueueMatcher(rule.Queues)}
		if s.mask, err = newMask(rule.Mask, options.MaskKey); err == nil {
			s.program, err = jq.Compile(jq.Source{Filter: rule.Filter, Transform: rule.Transform, KeepStamps: true, Memory: options.Memory})
		}
		if err != nil {
			return nil, fmt.Errorf("the sink %s: %w", rule.Name, err)
		}
		r.watchNames(s.mask, "sink", rule.Name)
		r.sinks = append(r.sinks, s)
	}
	r.after, err = jq.Compile(options.After)
	r.afterPaths.check = r.after.NewPathCheck()
	return r, err
}

// keepsOriginals reports whether the sink stores messages as they were received.
func (s *sinkStages) keepsOriginals() bool { return s.Raw && !s.Edited }
