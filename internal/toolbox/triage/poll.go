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
	// spareBytes is how much of a reused buffer may be idle, however small the response.
	spareBytes = 16 << 10
)

// An answer is the outcome of a poll.
type answer struct {
	asked    int
	took     time.Duration
	messages []sqswire.Delivery
	work     *workspace // whose memory they are in
	size     int64      // what it holds of the scanner's memory
	dropped  bool       // there was no memory for more than the IDs and handles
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
	a.work = s.workspaces.Get().(*workspace)
	if a.messages, err = a.work.read(response); err != nil {
		s.free(a)
		return answer{}, err
	}
	return a, nil
}

// free is called once nothing uses an answer's messages.
func (s *scanner) free(a answer) {
	if a.work != nil {
		s.workspaces.Put(a.work)
	}
	s.memory.Release(a.size)
}

// readHandles reads a response that the visitor has left no memory for, so that its messages can be released.
func (s *scanner) readHandles(response *sqswire.Response) (answer, error) {
	s.overflow.Lock()
	defer s.overflow.Unlock()
	messages, err := new(workspace).read(response)
	for i, m := range messages {
		messages[i] = sqswire.Delivery{Message: document.Message{ID: m.ID}, Handle: m.Handle}
	}
	return answer{messages: messages, dropped: true}, err
}

// A workspace holds the messages of one response.
type workspace struct {
	response []byte
	decoder  sqswire.Decoder
}

func (w *workspace) read(response *sqswire.Response) (_ []sqswire.Delivery, err error) {
	if int64(cap(w.response)) > 2*response.Size+spareBytes { // only the response's size is reserved
		*w = workspace{decoder: sqswire.Decoder{KeepVerbatim: w.decoder.KeepVerbatim}}
	}
	if w.response, err = response.Read(w.response); err != nil || len(w.response) == 0 {
		return nil, err
	}
	return w.decoder.Decode(w.response)
}
