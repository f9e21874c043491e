package triage

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/google/uuid"
	"github.com/sirupsen/logrus"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqswire"
)

const (
	// maxPollsPerRound bounds memory too: a round is written before the next begins.
	maxPollsPerRound = 8

	// pollWait is short because a poll is left to end by itself: a cancelled one can still take messages.
	pollWait = time.Second
	// stopGrace is how long a stop waits for a poll or a write that is under way.
	stopGrace = pollWait + 2*time.Second
	// maxIdleTime is how long a queue may give nothing while it counts messages as waiting.
	// The count may lag, or they may be behind the heads of FIFO groups.
	maxIdleTime = 3 * time.Second
	// emptyPause avoids a busy loop when a server does not support long polling.
	emptyPause = 50 * time.Millisecond
)

// gather receives in rounds and hands the messages to the output. It gives no reason if it reached the limit.
func (s *scanner) gather(interrupted context.Context, limit int) (StopReason, error) {
	s.returnAt = time.Now().Add(s.Timeout + releaseTime)
	ctx, cancel := context.WithTimeout(interrupted, s.Timeout)
	defer cancel()

	var err error
	var quiet time.Duration
	for width := 1; err == nil && s.output.ready(ctx); width = min(2*width, maxPollsPerRound) {
		var fresh []types.Message
		began := time.Now()
		fresh, err = s.round(ctx, min(width*sqswire.MaxBatch, limit-len(s.seen)))
		if len(fresh) > 0 {
			s.output.add(fresh)
			quiet = 0
		} else if err == nil && retry.Sleep(ctx, emptyPause) {
			quiet += time.Since(began)
		}
		switch {
		case len(s.seen) >= limit:
			return "", err
		case err == nil && s.exhausted(ctx, quiet):
			return Exhausted, nil
		}
	}
	switch {
	case interrupted.Err() != nil:
		return Interrupted, nil
	case ctx.Err() != nil && (err == nil || len(s.seen) > 0 && !awserr.Permanent(err)):
		return TimedOut, nil
	}
	return "", err
}

// exhausted decides whether to stop when no new message arrives. One empty round is not enough, since SQS can return nothing from a full queue.
func (s *scanner) exhausted(ctx context.Context, quiet time.Duration) bool {
	if quiet < pollWait || quiet >= maxIdleTime {
		return quiet >= maxIdleTime
	}
	now, _ := sqsapi.Inspect(ctx, s.client, s.QueueURL) // without a count, only the idle time is used
	depth := now.Depth()
	return depth != nil && depth.Backlog == 0
}

// round asks for so many messages, in polls that run together. It keeps the handles of all that came,
// even if a poll failed, and returns those that are new.
func (s *scanner) round(ctx context.Context, wanted int) (fresh []types.Message, failure error) {
	var polls sync.WaitGroup
	var mu sync.Mutex
	for ; wanted > 0; wanted -= sqswire.MaxBatch {
		size := min(wanted, sqswire.MaxBatch)
		polls.Go(func() {
			batch, err := s.poll(ctx, size)
			mu.Lock()
			defer mu.Unlock()
			fresh, failure = append(fresh, s.hold(batch)...), cmp.Or(failure, err)
		})
	}
	polls.Wait()
	return fresh, failure
}

func (s *scanner) hold(batch []types.Message) (fresh []types.Message) {
	var handles []string
	for _, m := range batch {
		handles = append(handles, aws.ToString(m.ReceiptHandle))
		if id := aws.ToString(m.MessageId); !s.seen[id] {
			s.seen[id] = true
			fresh = append(fresh, m)
		}
	}
	if len(handles) > 0 {
		s.handles = append(s.handles, handles)
	}
	return fresh
}

// poll receives once, retrying transient errors. When ctx ends it stops retrying, but waits for the call in flight.
func (s *scanner) poll(ctx context.Context, size int) ([]types.Message, error) {
	in := &sqs.ReceiveMessageInput{
		QueueUrl: &s.QueueURL, MaxNumberOfMessages: int32(size), WaitTimeSeconds: int32(pollWait.Seconds()),
		VisibilityTimeout:           int32(time.Until(s.returnAt).Seconds()),
		MessageAttributeNames:       []string{"All"},
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	}
	if s.queue.FIFO() {
		in.ReceiveRequestAttemptId = new(uuid.NewString()) // a retry then gets what a lost answer held
	}
	lingering, cancel := retry.WithGrace(ctx, stopGrace)
	defer cancel()

	var failure error
	out, err := retry.Call(ctx, func(context.Context) (out *sqs.ReceiveMessageOutput, _ error) {
		repeated := failure != nil && !errors.Is(failure, sqswire.ErrAttemptIDRejected)
		call, cancel := context.WithTimeout(lingering, pollWait+retry.CallTimeout)
		defer cancel()
		out, failure = s.client.ReceiveMessage(call, in, func(o *sqs.Options) {
			o.Retryer = retry.OnlyForClock()          // which would hide a lost answer
			o.DisableMessageChecksumValidation = true // which would drop the handles; the visitor checks
		})
		if failure != nil && awserr.Code(failure) == "" && !awserr.Unreachable(failure) {
			s.lostAnswer.Do(func() {
				s.Log.WithFields(logrus.Fields{"error": awserr.Cause(failure), "duration": s.hiddenFor()}).
					Warn("An answer from SQS was lost, so some messages may be missed, and stay hidden until their visibility timeout ends")
			})
		}
		if in.ReceiveRequestAttemptId != nil && sqswire.AttemptIDRejected(failure, repeated) {
			in.ReceiveRequestAttemptId, failure = new(uuid.NewString()), sqswire.ErrAttemptIDRejected
		}
		return out, failure
	})
	if err != nil {
		return nil, awserr.Explain("ReceiveMessage", s.QueueURL, cmp.Or(failure, err))
	}
	return out.Messages, nil
}
