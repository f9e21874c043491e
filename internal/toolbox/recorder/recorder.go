// Package recorder saves a queue's messages without consuming them.
//
// SQS can show a message only by delivering it. So that no message is received twice, each is hidden from the
// start for longer than the recording can last, and all are released at its end. No lease is ever
// extended, and nothing is ever deleted.
package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"

	"source-sqs/internal/sqs/lookup"
	"source-sqs/internal/toolbox/recording"
)

const (
	// MaxTimeout bounds a recording, since its messages stay hidden that long if the process is killed.
	MaxTimeout = 15 * time.Minute
	// releaseTime is how long messages stay hidden beyond the timeout, unless they are released.
	releaseTime = 30 * time.Second
	// maxInFlight leaves the queue's consumers a part of SQS's 120,000. It also bounds the handles in memory.
	maxInFlight = 100_000
)

// Options say what to record.
type Options struct {
	QueueURL    string
	MaxMessages int           // zero for as many as may be in flight
	Timeout     time.Duration // up to MaxTimeout
	Log         logrus.FieldLogger
}

// An StopReason is why a recording stopped.
type StopReason string

// The endings. A recording that failed has none.
const (
	Exhausted   StopReason = "the queue gave no more"
	Enough      StopReason = "--max-messages was reached"
	AtLimit     StopReason = "no more may be in flight"
	TimedOut    StopReason = "--timeout was reached"
	Interrupted StopReason = "it was interrupted"
)

// A Result is the outcome of a recording, whether or not it failed.
type Result struct {
	Recorded   int
	Held       *lookup.Depth // by the queue at the start; nil if the recording never began
	StopReason StopReason
}

type recorder struct {
	Options
	client *sqs.Client
	queue  lookup.Queue
	output *output

	returnAt time.Time       // when what is not released comes back by itself
	seen     map[string]bool // by message ID
	handles  [][]string      // by receive

	lostAnswer sync.Once
}

// Record writes a recording of the queue to out, and releases what it received, however it ends.
// When ctx ends, so does the recording, which is then whole but shorter.
func Record(ctx context.Context, client *sqs.Client, out io.Writer, options Options) (Result, error) {
	queue, err := lookup.Inspect(ctx, client, options.QueueURL)
	if err != nil {
		return Result{}, err
	}
	held := cmp.Or(queue.Depth(), &lookup.Depth{})
	limit, full := maxInFlight-held.InFlight, AtLimit
	if limit <= 0 {
		return Result{}, fmt.Errorf("%s has %d messages in flight, too near SQS's limit of 120,000 to hide more: try again later", queue.Name(), held.InFlight)
	}
	if options.MaxMessages > 0 && options.MaxMessages <= limit {
		limit, full = options.MaxMessages, Enough
	}

	r := &recorder{Options: options, client: client, queue: queue, seen: map[string]bool{}}
	r.warn(ctx)
	r.output = startOutput(out, recording.Header{Queue: queue.Name(), Attributes: queue.Attributes})
	ending, err := r.gather(ctx, limit)
	unreleased := r.release(context.WithoutCancel(ctx))
	recorded, unwritten := r.output.finish(ctx, err == nil)

	result := Result{Recorded: recorded, Held: held}
	if err = cmp.Or(err, unwritten); err == nil {
		result.StopReason = cmp.Or(ending, full)
	}
	return result, errors.Join(err, unreleased)
}

// warn says what looking at this queue costs, and what it cannot show.
func (r *recorder) warn(ctx context.Context) {
	name := r.queue.Name()
	if policy := r.queue.Redrive(); policy != nil {
		cost := "Recording spends one delivery of each message"
		if policy.MaxReceives == "1" {
			cost = "Recording spends that delivery, so NO CONSUMER of this queue will get the messages recorded"
		}
		r.Log.Warnf("%s has a redrive policy: %s. %s", name, policy, cost)
	}
	if r.queue.FIFO() {
		r.Log.Warnf("%s is a FIFO queue, so only the head of each group can be recorded: at most 10 messages, behind which SQS withholds the rest", name)
	}
	if r.releaseDenied(ctx) {
		r.Log.Warnf("sqs:ChangeMessageVisibility is denied on %s, so the messages recorded will stay hidden for %v: allow that action, or shorten --timeout",
			name, r.Timeout+releaseTime)
	}
}
