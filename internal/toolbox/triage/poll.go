package triage

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus"

	"source-sqs/document"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sqs/sqswire"
)

const (
	// pollWait is short because a poll is left to end by itself: a cancelled one can still take messages.
	pollWait = time.Second
	// stopGrace is how long a stop waits for a poll or a write that is under way.
	stopGrace = pollWait + 2*time.Second
	// memoryGrace is how long a stop lets an answer wait for memory.
	memoryGrace = 500 * time.Millisecond
)

// An answer is the outcome of a poll.
type answer struct {
	asked    int
	took     time.Duration
	messages []sqswire.Delivery
	decoder  *sqswire.Decoder // whose memory they are in
	size     int64            // what it holds of the scanner's memory
	dropped  bool             // there was no memory for more than the IDs and handles
	err      error
}

// poll receives once, retrying transient errors. When ctx ends it stops retrying, but waits for the call in flight.
func (s *scanner) poll(ctx context.Context, asked int) answer {
	request := sqswire.Poll{QueueURL: s.QueueURL, Max: asked, Wait: pollWait, Visibility: time.Until(s.returnAt)}
	if s.queue.FIFO() {
		request.AttemptID = uuid.NewString() // a retry then gets what a lost answer held
	}
	var failure error
	a, err := retry.For(ctx, retry.CallTimeout+time.Second, func() (a answer, _ error) {
		repeated := failure != nil && !errors.Is(failure, sqswire.ErrAttemptIDRejected)
		if a, failure = s.receive(request); mayHaveTaken(failure) {
			s.lostAnswer.Do(func() {
				s.Log.WithFields(logrus.Fields{"error": awserr.Cause(failure), "duration": s.hiddenFor()}).
					Warn("An answer from SQS was lost, so some messages may be missed, and stay hidden until their visibility timeout ends")
			})
		}
		if s.queue.FIFO() && sqswire.AttemptIDRejected(failure, repeated) {
			request.AttemptID, failure = uuid.NewString(), sqswire.ErrAttemptIDRejected
		}
		return a, failure
	})
	if a.asked = asked; err != nil {
		a.err = awserr.Explain("ReceiveMessage", s.QueueURL, cmp.Or(failure, err))
	}
	return a
}

func mayHaveTaken(failure error) bool {
	return failure != nil && awserr.Code(failure) == "" && !awserr.Unreachable(failure) && !errors.Is(failure, sqswire.ErrSignAgain)
}

// receive makes one call, and reads its response once there is memory for that.
func (s *scanner) receive(request sqswire.Poll) (a answer, err error) {
	began := time.Now()
	response, err := s.wire.Receive(s.calling, request)
	if err != nil {
		return a, err
	}
	defer response.Close()
	a.took, a.size = time.Since(began), s.memoryBytes
	if response.Size >= 0 {
		a.size = min(response.Size, s.memoryBytes)
	}
	if !s.memory.TryAcquire(a.size) && s.memory.Acquire(s.reading, a.size) != nil {
		return s.readHandles(response)
	}
	a.decoder = s.decoders.Get().(*sqswire.Decoder)
	if a.messages, err = s.readMessages(response, a.decoder); err != nil {
		s.free(a)
		return answer{}, err
	}
	return a, nil
}

// free is called once nothing uses an answer's messages.
func (s *scanner) free(a answer) {
	if a.decoder != nil {
		s.decoders.Put(a.decoder)
	}
	s.memory.Release(a.size)
}

// readHandles reads a response that the visitor has left no memory for, so that its messages can be released.
func (s *scanner) readHandles(response *sqswire.Response) (answer, error) {
	s.overflow.Lock()
	defer s.overflow.Unlock()
	messages, err := s.readMessages(response, new(sqswire.Decoder))
	for i, m := range messages {
		messages[i] = sqswire.Delivery{Message: document.Message{ID: m.ID}, Handle: m.Handle}
	}
	return answer{messages: messages, dropped: true}, err
}

func (s *scanner) readMessages(response *sqswire.Response, decoder *sqswire.Decoder) ([]sqswire.Delivery, error) {
	buffer := s.buffers.Get().(*[]byte)
	defer s.buffers.Put(buffer)
	body, err := response.Read(*buffer)
	if *buffer = body; err != nil || len(body) == 0 {
		return nil, err
	}
	return decoder.Decode(body)
}
