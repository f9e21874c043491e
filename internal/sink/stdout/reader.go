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
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sink"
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
	out *os.File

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

// send writes the batch's lines, and leaves their commits to Settle.
func (r *reader) send(ctx context.Context, batch *sink.Batch, lines []byte) error {
	r.expect(batch, lines)
	last := bytes.LastIndexByte(lines[:len(lines)-1], '\n') + 1
	if err := r.write(lines[:last]); err != nil {
		return err
	}
	for pause := shortestPause; !batch.Followed(); pause = min(pause+pause/4, longestPause) {
		unread, err := unreadBytes(r.out)
		if err != nil {
			return err
		}
		if unread == 0 {
			r.loneEnd.Store(r.written.Load() + int64(len(lines)-last))
			break
		}
		if !retry.Sleep(ctx, pause) {
			return nil
		}
	}
	return r.write(lines[last:])
}

// expect notes where each line of the batch will end.
func (r *reader) expect(batch *sink.Batch, lines []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	start, length := r.written.Load(), 0
	for _, record := range batch.Records {
		length += bytes.IndexByte(lines[length:], '\n') + 1
		r.lines = append(r.lines, line{start + int64(length), record.Postpone()})
		if record.Group != "" {
			r.fifoSeen.Store(true)
		}
	}
	r.sent.Notify()
}

func (r *reader) write(lines []byte) error {
	for len(lines) > 0 {
		n, err := r.out.Write(lines[:min(len(lines), chunkBytes)])
		if errors.Is(err, syscall.EPIPE) {
			return errReaderGone
		} else if err != nil {
			return fmt.Errorf("writing documents: %w", err)
		}
		r.written.Add(int64(n))
		lines = lines[n:]
	}
	return nil
}

// Settle implements [sink.Settler].
func (r *reader) Settle(ctx context.Context, allWritten <-chan struct{}, committed func(count int)) error {
	var taken, handled int64
	var marks []mark
	for pause, wait := settleInterval, moment; r.awaitLines(ctx, allWritten) && retry.Sleep(ctx, pause); {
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
func (r *reader) awaitLines(ctx context.Context, allWritten <-chan struct{}) bool {
	for !r.hasLines() {
		select {
		case <-r.sent:
		case <-allWritten:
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
