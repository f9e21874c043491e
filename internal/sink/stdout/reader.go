package stdout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/stream"
)

const (
	// A reader must outlive what it has read by this long.
	moment = 200 * time.Millisecond
	// A FIFO group gets no more messages while it waits, so its wait is shorter once the reader has outlived a full one.
	fifoMoment = 10 * time.Millisecond

	// The kernel gives no notice of a read, so it is asked, and less often while nothing changes.
	shortestPause, longestPause = 100 * time.Microsecond, 20 * time.Millisecond
	settleInterval              = 2 * time.Millisecond

	// chunkBytes bounds what a write that is blocked has put in the pipe uncounted.
	chunkBytes = 128 << 10
)

var errReaderGone = fmt.Errorf("the reader of stdout has gone, so what it may not have handled stays in its queue; "+
	"take a sample with peek or --max-messages: %w", syscall.EPIPE)

// A reader is the program at the other end of a pipe, a socket or a terminal.
//
// A program such as head takes more than it uses, so bytes count as handled only once it comes back for
// later ones. For the same reason the last line is written only when all before it have been taken. That
// line alone counts as handled once it is taken. What is handled is committed if the reader is there a moment later.
type reader struct {
	out   *os.File
	frame stream.FrameFunc

	written  atomic.Int64 // bytes, like the other offsets
	loneEnd  atomic.Int64 // where the latest line that was written to an empty pipe ends
	fifoSeen atomic.Bool
	sent     sink.Signal

	mu    sync.Mutex
	lines []line // not yet committed, in order
}

type line struct {
	end     int64
	receipt capture.Receipt
}

// A mark says that the bytes before an offset were handled by some time.
type mark struct {
	offset int64
	at     time.Time
}

func newReader(out *os.File, frame stream.FrameFunc) *reader {
	return &reader{out: out, frame: frame, sent: sink.NewSignal()}
}

func (r *reader) Frame(dst []byte, item *capture.Item) []byte {
	if item.Group != "" {
		r.fifoSeen.Store(true)
	}
	return r.frame(dst, item)
}

func (r *reader) Send(ctx context.Context, batch *stream.Batch, morePending func() bool) error {
	r.expect(batch)
	last := bytes.LastIndexByte(batch.Frames[:len(batch.Frames)-1], '\n') + 1
	if err := r.write(batch.Frames[:last]); err != nil {
		return err
	}
	for pause := shortestPause; !morePending(); pause = min(pause+pause/4, longestPause) {
		unread, err := unreadBytes(r.out)
		if err != nil {
			return err
		}
		if unread == 0 {
			r.loneEnd.Store(r.written.Load() + int64(len(batch.Frames)-last))
			break
		}
		if !sleep(ctx, pause) {
			return nil
		}
	}
	return r.write(batch.Frames[last:])
}

// expect notes where each line of the batch will end.
func (r *reader) expect(batch *stream.Batch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	start, length := r.written.Load(), 0
	for _, receipt := range batch.Receipts {
		length += bytes.IndexByte(batch.Frames[length:], '\n') + 1
		r.lines = append(r.lines, line{start + int64(length), receipt})
	}
	r.sent.Notify()
}

func (r *reader) write(frames []byte) error {
	for len(frames) > 0 {
		n, err := r.out.Write(frames[:min(len(frames), chunkBytes)])
		if errors.Is(err, syscall.EPIPE) {
			return errReaderGone
		} else if err != nil {
			return fmt.Errorf("writing documents: %w", err)
		}
		r.written.Add(int64(n))
		frames = frames[n:]
	}
	return nil
}

func (r *reader) Settle(ctx context.Context, allSent <-chan struct{}, committed func(count int)) error {
	var taken, handled int64
	var marks []mark
	for pause, wait := settleInterval, moment; r.awaitLines(ctx, allSent) && sleep(ctx, pause); {
		// In this order, a write in between can only make the reader seem to have taken less.
		written, now := r.written.Load(), time.Now()
		unread, err := unreadBytes(r.out)
		if err != nil {
			return err
		}
		before := handled
		if written-unread > taken {
			handled, taken = max(handled, taken), written-unread
		}
		if end := r.loneEnd.Load(); end <= taken {
			handled = max(handled, end)
		}
		if pause = min(2*pause, longestPause); handled > before {
			marks = append(marks, mark{handled, time.Now()})
		}
		for ; len(marks) > 0 && now.Sub(marks[0].at) >= wait; marks = marks[1:] {
			committed(r.commitBefore(marks[0].offset))
			if r.fifoSeen.Load() {
				wait = fifoMoment
			}
			pause = settleInterval
		}
		if len(marks) > 0 {
			pause = settleInterval
		}
	}
	return nil
}

// awaitLines waits until a line is uncommitted, and reports false if none ever will be.
func (r *reader) awaitLines(ctx context.Context, allSent <-chan struct{}) bool {
	for !r.hasLines() {
		select {
		case <-r.sent:
		case <-allSent:
			return r.hasLines()
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (r *reader) hasLines() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.lines) > 0
}

func (r *reader) commitBefore(offset int64) (count int) {
	r.mu.Lock()
	for count < len(r.lines) && r.lines[count].end <= offset {
		count++
	}
	handled := r.lines[:count]
	r.lines = r.lines[count:]
	r.mu.Unlock()

	for _, l := range handled {
		l.receipt.Commit()
	}
	clear(handled)
	return count
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
