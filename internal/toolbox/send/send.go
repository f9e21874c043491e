// Package send puts a body, each line of a file or a pipe, or a notification of each object of a bucket in a queue, and accounts for every line.
package send

import (
	"bytes"
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"

	"source-sqs/dsm"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

const (
	// maxCalls limits concurrent calls. At ten messages and 25 ms a call, it allows 102,400 messages a second.
	maxCalls = 256
	// linger is how long a line from a stream waits for others to fill its batch.
	linger = 20 * time.Millisecond
)

// A Sender sends one input to one queue.
type Sender struct {
	client   *sqsapi.Sender
	queueURL string
	streams  *dsm.Monitor
	producer *dsm.Producer
	log      logrus.FieldLogger

	sent     atomic.Int64
	storedAt atomic.Int64 // when SQS last stored a message, in Unix nanoseconds

	retrying, unlabelled, undecoded, untraced sync.Once // warnings
}

// New returns a Sender, which needs only sqs:SendMessage.
func New(client *sqs.Client, queueURL string, streams *dsm.Monitor, log logrus.FieldLogger) *Sender {
	return &Sender{client: sqsapi.NewSender(client), queueURL: queueURL, streams: streams, producer: streams.Producer("sqs", queueURL), log: log}
}

// Sent counts the messages stored so far. It may be called during Send.
func (s *Sender) Sent() int64 { return s.sent.Load() }

// A run is the state of Send, which its goroutine alone touches.
type run struct {
	*Sender
	window    window
	calls     int
	delivered chan delivery
	report    Report

	lastRead    int   // the line of the last message
	firstUnsent int   // the lowest line that was read and not stored, or 0
	ended       bool  // no more will be read
	inputErr    error // ended the input early; the earlier lines are still sent
	failure     error // once it is set, no new call starts
}

// Send sends until the input ends, a line is invalid, a message fails permanently or
// ctx ends. The report is complete whatever the error, and checkpoints are flushed.
// A stream may be left with a read in progress.
func (s *Sender) Send(ctx context.Context, in *Input) (Report, error) {
	var exporting sync.WaitGroup
	defer exporting.Wait()
	running, finish := context.WithCancel(context.WithoutCancel(ctx))
	defer finish()
	exporting.Go(func() { s.streams.Export(running) })

	r := &run{Sender: s, window: window{fifo: in.template.fifo, blocked: map[string][]*message{}}, delivered: make(chan delivery)}
	r.loop(ctx, readAhead(running, in), in.stream)
	r.listUnsent(in.lastLine)
	return r.report, cmp.Or(r.failure, r.inputErr)
}

type reading struct {
	message *message
	err     error
}

func readAhead(ctx context.Context, in *Input) <-chan reading {
	readings := make(chan reading, sqsmodel.MaxEntries)
	go func() {
		defer close(readings)
		for m, err := range in.messages() {
			select {
			case readings <- reading{m, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return readings
}

func (r *run) loop(ctx context.Context, readings <-chan reading, stream bool) {
	var lingered <-chan time.Time // nil once every message in the window has lingered
	for interrupted := ctx.Done(); ; {
		r.dispatch(ctx, r.ended || r.window.full() || stream && lingered == nil)
		if r.calls == 0 && (r.failure != nil || r.ended && r.window.messages == 0) {
			return
		}
		wanted := readings
		if r.ended || r.failure != nil || r.window.full() {
			wanted = nil
		}
		select {
		case read, more := <-wanted:
			if r.ended, r.inputErr = !more || read.err != nil, read.err; r.ended {
				continue
			}
			r.window.add(read.message)
			r.lastRead = read.message.lines.last
			if r.firstUnsent == 0 {
				r.report.SentThrough = read.message.key
			}
			if stream && lingered == nil {
				lingered = time.After(linger)
			}
		case <-lingered:
			lingered = nil
		case d := <-r.delivered:
			r.recordDelivery(d)
		case <-interrupted:
			r.failure, interrupted = cmp.Or(r.failure, context.Cause(ctx)), nil
		}
	}
}

// dispatch begins a call for each full batch and, if there is no point in waiting, for the rest.
func (r *run) dispatch(ctx context.Context, flush bool) {
	for r.failure == nil && ctx.Err() == nil && r.calls < maxCalls && len(r.window.ready) > 0 && (flush || r.window.batchIsFull()) {
		batch := r.window.take(r.prepare)
		r.calls++
		go func() { r.delivered <- r.deliver(ctx, batch) }()
	}
}

// prepare logs any warnings about a message and adds its Data Streams header. It runs just before
// the call, so that time in the window is not counted as time in the queue.
func (s *Sender) prepare(m message) *message {
	if m.unlabelled {
		s.unlabelled.Do(func() {
			s.log.Warnf("Line %d goes without its content type, as will any other for which SQS's limits leave no room", m.lines.first)
		})
	}
	if bytes.Contains(m.Body, []byte("\ufffd")) {
		s.undecoded.Do(func() {
			s.log.Warnf("Line %d has U+FFFD, the mark of a character that could not be decoded. It is sent unchanged: check the encoding of the file", m.lines.first)
		})
	}
	if !s.streams.Exporting() {
		return &m
	}
	m.checkpoint = s.producer.Depart(dsm.Pathway{}, sqsmodel.TracedSize(&m.Message), time.Now())
	if m.Attributes = s.producer.Carry(&m.Message, m.checkpoint.Pathway); m.Size() == m.composedSize {
		s.untraced.Do(func() {
			s.log.Warnf("Line %d goes without its Data Streams header, as will any other for which SQS's limits leave no room", m.lines.first)
		})
	}
	return &m
}

func (r *run) recordDelivery(d delivery) {
	r.calls--
	r.failure = cmp.Or(r.failure, d.err)
	checkpoints := make([]dsm.Checkpoint, 0, sqsmodel.MaxEntries)
	for _, m := range d.stored {
		r.window.remove(m)
		checkpoints = append(checkpoints, m.checkpoint)
		r.report.SentLines = r.report.SentLines.with(m.lines)
		if m.unsure && !r.window.fifo {
			r.report.RepeatedLines = r.report.RepeatedLines.with(m.lines)
		}
		if r.report.Sent++; r.report.Sent == 1 {
			r.report.MessageID = m.id
		} else {
			r.report.MessageID = ""
		}
	}
	r.producer.Record(checkpoints)
	r.sent.Store(int64(r.report.Sent))
	r.recordUnsent(d.failed)
}

func (r *run) recordUnsent(messages []*message) {
	for _, m := range messages {
		if r.firstUnsent == 0 || m.lines.first < r.firstUnsent {
			r.firstUnsent, r.report.SentThrough = m.lines.first, m.previousKey
		}
		if m.unsure {
			r.report.UnknownLines = r.report.UnknownLines.with(m.lines)
		} else {
			r.report.NotSentLines = r.report.NotSentLines.with(m.lines)
		}
	}
}

// listUnsent reports what never left the window, and what was never read. lastLine is 0 if it is not known.
func (r *run) listUnsent(lastLine int) {
	r.recordUnsent(r.window.ready)
	for _, waiting := range r.window.blocked {
		r.recordUnsent(waiting)
	}
	if (!r.ended || r.inputErr != nil) && (lastLine == 0 || r.lastRead < lastLine) {
		r.report.NotSentLines = r.report.NotSentLines.with(span{after: r.lastRead, first: r.lastRead + 1, last: lastLine})
	}
}
