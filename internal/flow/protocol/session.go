package protocol

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/sink"
)

// hangUpGrace is how long a write that is under way may go on after the input
// has ended. A runtime that is still reading then sees no partial frame.
const hangUpGrace = 100 * time.Millisecond

// A Session is the conversation after Open: documents and checkpoints go out,
// and acknowledgements come back and commit them.
type Session struct {
	*writer
	outstanding checkpoints
	signalled   <-chan struct{} // the process was told to stop

	input context.Context // ends with the input; the cause is io.EOF if it ended cleanly
}

var _ capture.Sink = (*Session)(nil)

// StartSession takes over the codec and out. ctx only tells it that the process
// is stopping: acknowledgements are still read after that.
func StartSession(ctx context.Context, c Codec, out io.Writer) *Session {
	input, endInput := context.WithCancelCause(context.WithoutCancel(ctx))
	s := &Session{signalled: ctx.Done(), input: input}

	sink.EnlargePipe(out)
	s.writer = newWriter(c.appendCaptured, func(batch *frameBatch) error {
		// The acknowledgement can arrive before the write returns.
		s.outstanding.record(batch.Receipts)
		batch.Frames = c.appendCheckpoint(batch.Frames)
		if _, err := out.Write(batch.Frames); err != nil {
			return fmt.Errorf("writing documents to the runtime: %w", err)
		}
		return nil
	})

	go func() {
		endInput(s.readAcknowledgements(c))
		s.Stop()
	}()
	return s
}

// readAcknowledgements waits on nothing but the input, because Flow fails a
// task that is slow to take an acknowledgement. It always returns an error.
func (s *Session) readAcknowledgements(c Codec) error {
	for {
		req, err := c.Read()
		switch {
		case err != nil:
			return err
		case req.kinds() == 0: // of a kind newer than this connector
		case req.kinds() > 1 || req.Acknowledge == nil:
			return errors.New("only acknowledge requests may follow open")
		default:
			if err := s.outstanding.acknowledge(req.Acknowledge.Checkpoints); err != nil {
				return err
			}
		}
	}
}

// Close writes what is pending and waits for its acknowledgement, for as long
// as ctx lasts and the input stays open.
func (s *Session) Close(ctx context.Context) error {
	defer s.Stop()

	writing, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.input, func() { time.AfterFunc(hangUpGrace, cancel) })()
	s.Drain(writing)

	// After a failed write this waits too, since a runtime that hangs up closes
	// both pipes, in either order.
	select {
	case <-s.outstanding.settled():
	case <-s.input.Done():
	case <-ctx.Done():
	}
	return s.failure()
}

// failure returns the session's error. A write error is ignored once the runtime has asked for a stop, by closing
// the input or with a signal.
func (s *Session) failure() error {
	if err := context.Cause(s.input); err != nil {
		return IgnoreEOF(err)
	}
	select {
	case <-s.signalled:
		return nil
	default:
		return s.Err()
	}
}

// IgnoreEOF returns nil for the error with which the input ends cleanly, and any other as it is.
func IgnoreEOF(err error) error {
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, such as a dropped connection
		return nil
	}
	return err
}
