// Package sqssink sends messages as they came, or their documents, to another queue.
package sqssink

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/document"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

// An address is a queue, and the clients that reach it.
type address struct {
	client   *sqs.Client
	sender   *sqsapi.Sender
	queueURL string
}

type destination struct {
	address
	documents bool // each body is a document, and not the original's
}

// New returns the destination for a queue, which must not be one of the sources.
func New(client *sqs.Client, queueURL string) sink.Destination {
	return destination{address: address{client, sqsapi.NewSender(client), queueURL}}
}

// NewForDocuments is like New, but sends each document as a message, in the group of the original.
func NewForDocuments(client *sqs.Client, queueURL string) sink.Destination {
	return destination{address: address{client, sqsapi.NewSender(client), queueURL}, documents: true}
}

func (d destination) Traits() sink.Traits {
	return sink.Traits{
		Kind:   "sqs",
		Target: sqsmodel.QueueName(d.queueURL),

		// A FIFO receive may be ten messages of one group, and a request takes one
		// of each group: it takes ten such receives to fill requests.
		FlushRecords: sqsmodel.MaxEntries * sqsmodel.MaxEntries,
		FlushBytes:   4 << 20,
		FlushAge:     50 * time.Millisecond,
		MaxRecords:   sqsmodel.MaxEntries,
		MaxBytes:     sqsmodel.MaxBytes,
		Writers:      256, // at ten messages per 25 ms request, 102,400 messages a second

		Unordered:       !sqsmodel.IsFIFO(d.queueURL),
		Partial:         true,
		Forwards:        !d.documents,
		NeedsMessage:    d.documents,
		UncheckedWrites: true,
	}
}

// Check finds a missing queue and wrong keys. Only a send would show whether sending is allowed.
func (d destination) Check(ctx context.Context) error {
	_, err := sqsapi.ReadQueue(ctx, d.client, d.queueURL)
	if err == nil || awserr.Denied(err) && !awserr.FromSTS(err) {
		return nil
	}
	return classify(awserr.Explain("GetQueueAttributes", d.queueURL, err))
}

func (d destination) Write(ctx context.Context, batch *sink.Batch) error {
	entries := make([]sqsapi.SendEntry, len(batch.Records))
	for i, r := range batch.Records {
		entries[i] = d.entry(r)
	}
	outcomes, err := d.sender.SendBatch(ctx, d.queueURL, entries)
	if err != nil {
		return classify(err)
	}
	for i, r := range batch.Records {
		err := outcomes[i].Err
		if sqsapi.Refused(err) && carriesPathway(r) {
			err = d.sendWithoutPathway(ctx, r)
		}
		if err != nil {
			r.Fail(classify(err))
		}
	}
	// SQS can report a fault of the queue, such as its KMS key, on every entry.
	if !slices.ContainsFunc(batch.Records, func(r *sink.Record) bool { return !sink.IsPermanent(r.Failure()) }) {
		return batch.Records[0].Failure()
	}
	return nil
}

func (destination) Close() error { return nil }

func (d destination) entry(r *sink.Record) sqsapi.SendEntry {
	var e sqsapi.SendEntry
	e.Body, e.Attributes, e.GroupID, e.TraceHeader = r.Message.Body, r.Attributes, r.Message.GroupID, r.Message.TraceHeader
	if d.documents {
		e.Body = r.Document
	}
	if sqsmodel.IsFIFO(d.queueURL) {
		e.GroupID = cmp.Or(e.GroupID, token(r.Message.ID))
		e.DeduplicationID = d.deduplicationID(r)
	}
	return e
}

// sendWithoutPathway sends a message without the Data Streams pathway, which may have pushed it over the size limit.
func (d destination) sendWithoutPathway(ctx context.Context, r *sink.Record) error {
	e := d.entry(r)
	e.Attributes = r.Message.Attributes
	outcomes, err := d.sender.SendBatch(ctx, d.queueURL, []sqsapi.SendEntry{e})
	if err != nil {
		return err
	}
	return outcomes[0].Err
}

func carriesPathway(r *sink.Record) bool {
	return !slices.EqualFunc(r.Attributes, r.Message.Attributes, func(a, b document.Attribute) bool {
		return a.Name == b.Name && bytes.Equal(a.Value, b.Value)
	})
}

// token returns text if SQS takes it as a group or deduplication ID, or else its hash.
func token(text string) string {
	if sqsmodel.IsToken(text) {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func classify(err error) error {
	switch {
	case sqsapi.Refused(err):
		return &reject.Error{Status: http.StatusBadRequest, Detail: awserr.Cause(err)}
	case awserr.Permanent(err):
		return sink.Permanent(err)
	}
	return err
}
