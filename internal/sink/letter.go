package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/reject"
)

// stagesPlugin is the Plugin of a letter from a failed stage.
const stagesPlugin = "stages"

// A Letter is a document that a destination or a stage rejected, and why.
type Letter struct {
	// Sink names the sink that rejected it, or whose filter or transform failed. It is empty for a sole sink without a name or routing.
	Sink string

	Plugin string // the kind of destination, such as "opensearch"; or "stages"
	Target string // its index, host, bucket, queue or folder; or the queue whose stage failed
	ID     string // the document's, which is OpenSearch's _id

	Status int // HTTP's, or 0 if there was none
	Reason string

	// Stage is set if a stage failed. Document is then the stage's input, which no transform has changed.
	Stage    string
	Detail   string   // more about the failure, which may quote the document
	RawSinks []string // the raw sinks that have the message already

	Masked   []string          // the names that masks have hidden in Document
	Document []byte            // one compact JSON object
	Original *document.Message // set if the destination takes messages and not documents, or if a stage failed before there was a document
}

// letter returns the dead letter of a rejected record.
func (t Traits) letter(r *Record, sinkName string) Letter {
	l := Letter{Sink: sinkName, Plugin: t.Kind, Target: t.Target, ID: r.ID(), Masked: r.Masked, Document: r.Document}
	if !t.NeedsMessage || t.Forwards { // otherwise the message has no body
		l.Original = r.Message
	}
	if rejection, ok := errors.AsType[*reject.Error](r.failure); ok && rejection.Stage == "" {
		l.Status, l.Reason = rejection.Status, cmp.Or(rejection.Detail, rejection.Reason)
	} else if ok {
		l.Sink, l.Plugin, l.Target = rejection.Sink, stagesPlugin, r.QueueName()
		l.Stage, l.Reason, l.Detail = rejection.Stage, rejection.Reason, rejection.Detail
		l.RawSinks = rejection.RawSinks
	}
	return l
}

// deadLetter writes the dead letters that are due, and only then commits their messages.
// It keeps running after writes to the destination have stopped, until the Batcher itself stops.
func (d *delivery) deadLetter() {
	for size := len(d.letters); len(d.letters) > 0; d.letters = d.letters[size:] {
		if size = d.writeLetters(d.stopped, d.letters[:min(size, len(d.letters))]); size == 0 {
			return
		}
		d.commitLetters(d.letters[:size])
	}
}

// writeLetters writes the records as dead letters, with retries. Each timeout halves the number that it tries.
// It returns how many it wrote, which is none only if the Batcher has stopped.
func (d *delivery) writeLetters(ctx context.Context, records []*Record) int {
	letters := make([]Letter, len(records))
	for i, r := range records {
		letters[i] = d.traits.letter(r, d.options.Name)
	}
	for attempt := range retry.Attempts(ctx) {
		began := time.Now()
		write, cancel := context.WithTimeout(ctx, d.options.WriteTimeout)
		d.deadLetters.silence.begin()
		err := d.options.DeadLetters.Write(write, letters)
		d.deadLetters.silence.end(err)
		cancel()
		d.logWrite(wroteLetters, records[:len(letters)], attempt.Number, began, err)
		if err == nil {
			d.deadLetters.health.succeeded()
			return len(letters)
		}
		if awserr.Unsupported(err) {
			d.stop(Permanent(err))
			return 0
		}
		if errors.Is(write.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("a write of %s timed out after %s, which is sink.write_timeout: %w", documents(len(letters)), d.options.WriteTimeout, err)
			letters = letters[:max(1, len(letters)/2)]
		}
		if ctx.Err() == nil {
			d.deadLetters.health.failed(Permanent(err))
			d.deadLetters.latest.Store(&Problem{Permanent(err), time.Now()})
		}
	}
	return 0
}

func (d *delivery) commitLetters(records []*Record) {
	d.deadLetters.warnings.Do(func() {
		d.log.WithError(records[0].failure).Warn("Rejected documents are being stored as dead letters")
	})
	d.deadLetters.count(records)
	for _, r := range records {
		capture.CommitAs(r.receipt, capture.DeadLettered)
	}
}
