// Package triage is the work of peek, record and redrive: looking at a queue's messages without consuming them,
// showing what the stages make of them, and choosing those to move.
package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/semaphore"

	"source-sqs/internal/capacity"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqswire"
)

const (
	// MaxTimeout bounds a scan, since its messages stay hidden that long if the process is killed.
	MaxTimeout = 15 * time.Minute
	// releaseTime is how long messages stay hidden beyond the timeout, unless they are released.
	releaseTime = 30 * time.Second
	// maxInFlight leaves the queue's consumers a part of SQS's 120,000. It also bounds the handles in memory.
	maxInFlight = 100_000
)

// ScanOptions say what to scan.
type ScanOptions struct {
	QueueURL    string
	MaxMessages int           // zero for as many as may be in flight
	Timeout     time.Duration // up to MaxTimeout
	Log         logrus.FieldLogger

	// Confirm, if set, is shown the queue before any message is received. Its error ends the scan.
	Confirm func(sqsapi.Queue) error
}

// A Visitor is given a scan's messages. Its methods are called one at a time, and may block.
// An error ends the scan. Only Message is required.
type Visitor struct {
	Begin   func(sqsapi.Queue) error
	Message func(*sqswire.Delivery) error // which it must not keep
	End     func() error                  // called only if the scan did not fail

	verbatim bool // it needs [sqswire.Verbatim]
}

// A StopReason is why a scan stopped. A scan that failed has none.
type StopReason string

// The reasons.
const (
	Exhausted   StopReason = "the queue gave no more"
	Enough      StopReason = "--max-messages was reached"
	AtLimit     StopReason = "no more may be in flight"
	TimedOut    StopReason = "--timeout was reached"
	Interrupted StopReason = "it was interrupted"
)

// A ScanResult is the outcome of a scan, whether or not it failed.
type ScanResult struct {
	Visited    int
	Held       *sqsapi.Depth // by the queue at the start; nil if the scan never began
	StopReason StopReason

	expected int  // how many messages there were to see
	unknown  bool // there may have been more, and SQS gave no count
}

// A Coverage says whether a scan saw the whole queue.
type Coverage struct {
	Partial bool `json:"partial"`
	Unseen  int  `json:"unseen"` // as SQS estimates it
}

// Coverage compares the messages that were visited with those that the queue held.
func (r ScanResult) Coverage() Coverage {
	unseen := max(0, r.expected-r.Visited)
	return Coverage{Partial: unseen > 0 || r.unknown, Unseen: unseen}
}

type scanner struct {
	ScanOptions
	client *sqs.Client
	wire   *sqswire.Client
	limits capacity.Limits
	queue  sqsapi.Queue
	output *output

	memory      *semaphore.Weighted // for the responses between a poll and the visitor
	memoryBytes int64
	workspaces  sync.Pool
	overflow    sync.Mutex // held while a response is read outside memory

	// These outlast a stop: calls by stopGrace, and waits for memory by memoryGrace.
	calling, reading context.Context

	returnAt time.Time         // when what is not released comes back by itself
	seen     map[string]bool   // by message ID
	handles  [][]sqswire.Entry // by receive
	received int               // second copies included
	dropped  bool              // some of those seen were not shown

	lostAnswer sync.Once
}

// Scan shows each message to the visitor once, and releases what it received, however it ends.
// Cancelling ctx ends the scan early, and is not an error.
//
// SQS can show a message only by delivering it. So that none is received twice, each is hidden from the
// start for longer than the scan can last. No visibility timeout is ever extended, and nothing is ever deleted.
func Scan(ctx context.Context, client *sqs.Client, visitor Visitor, options ScanOptions) (ScanResult, error) {
	queue, err := sqsapi.Inspect(ctx, client, options.QueueURL)
	if err == nil && options.Confirm != nil {
		err = options.Confirm(queue)
	}
	if err != nil {
		return ScanResult{}, err
	}
	held := cmp.Or(queue.Depth(), &sqsapi.Depth{})
	limit, atLimit := maxInFlight-held.InFlight, AtLimit
	if limit <= 0 {
		return ScanResult{}, fmt.Errorf("%s has %d messages in flight, too near SQS's limit of 120,000 to hide more: try again later", queue.Name(), held.InFlight)
	}
	if options.MaxMessages > 0 && options.MaxMessages <= limit {
		limit, atLimit = options.MaxMessages, Enough
	}

	s := &scanner{ScanOptions: options, client: client, limits: capacity.Default(), queue: queue, seen: map[string]bool{}}
	if s.wire, err = sqswire.New(ctx, client); err != nil {
		return ScanResult{}, err
	}
	s.memoryBytes = s.limits.ResponseBytes / 2 // the visitor makes copies too
	s.memory = semaphore.NewWeighted(s.memoryBytes)
	s.workspaces.New = func() any { return &workspace{decoder: sqswire.Decoder{KeepVerbatim: visitor.verbatim}} }
	s.warn(ctx)
	s.output = startOutput(visitor, queue, s.limits.ExtraPollers)
	reason, err := s.gather(ctx, limit)
	expected := s.expected(ctx, held.Total(), reason)
	unreleased := s.release(context.WithoutCancel(ctx))
	visited, unvisited := s.output.finish(ctx, err == nil)

	result := ScanResult{Visited: visited, Held: held, expected: expected}
	result.unknown = (reason != Exhausted || queue.FIFO()) && queue.Depth() == nil || reason == TimedOut || reason == Interrupted
	if err = cmp.Or(err, unvisited); err == nil {
		result.StopReason = cmp.Or(reason, atLimit)
	}
	if unreleased != nil {
		return result, fmt.Errorf("%v", errors.Join(err, unreleased)) //nolint:errorlint // A caller that expects its visitor's error must not hide this one.
	}
	return result, err
}

// expected leaves out of the first count the messages that have gone since, and SQS's second copies of those that were seen.
func (s *scanner) expected(ctx context.Context, held int, reason StopReason) int {
	if reason == Exhausted && len(s.seen) < held {
		if now, _ := sqsapi.Inspect(ctx, s.client, s.QueueURL); now.Depth() != nil { // otherwise the first count stands
			held = min(held, now.Depth().Total())
		}
	}
	copies := s.received - len(s.seen)
	return max(held-copies, len(s.seen))
}

// warn says what looking at this queue costs, and what it cannot show.
func (s *scanner) warn(ctx context.Context) {
	name := s.queue.Name()
	if s.queue.FIFO() {
		s.Log.Warnf("%s is a FIFO queue, so only the head of each group can be seen: at most 10 messages, behind which SQS withholds the rest", name)
	}
	if s.releaseDenied(ctx) {
		s.Log.Warnf("sqs:ChangeMessageVisibility is denied on %s, so the messages seen will stay hidden for %v: allow that action, or shorten --timeout",
			name, s.Timeout+releaseTime)
	}
}
