// Package replay writes dead letters to a sink.
package replay

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"source-sqs/capture"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sqs/fifo"
)

// These limit one write to the sink. Each write is settled before the next begins, which
// keeps FIFO groups in order and the sink's memory bounded.
const (
	maxWriteItems = 5000
	maxWriteBytes = 4 << 20
)

// errSinkEnded says that the sink can take no more. Closing it gives the cause.
var errSinkEnded = errors.New("the sink ended")

var (
	errNoDocument = errors.New("it holds no document")
	errCollision  = errors.New("a letter for another index had the same ID: replay each index's letters by themselves")
)

// A Replay feeds files to a sink, one after another, in the order they were written.
type Replay struct {
	sink    capture.Sink
	blocked fifo.Blocked // groups of which a letter was refused, in any file

	// indexOf maps each ID chosen by another program to its original index. It is nil unless the sink is an index.
	indexOf map[string]string
}

// A Result says what became of a file's letters.
type Result struct {
	Stored  int
	Refused []Refusal
}

// A Refusal is a letter that was not stored.
type Refusal struct {
	Position int // in its file, from 1
	Reason   error
}

// New returns a Replay to a sink that has no dead-letter queue of its own.
func New(sink capture.Sink, isIndex bool) *Replay {
	r := &Replay{sink: sink}
	if isIndex {
		r.indexOf = map[string]string{}
	}
	return r
}

// File replays the entries, and returns once each is stored or rejected. After an error, those not in the Result
// may or may not be stored.
func (r *Replay) File(ctx context.Context, name string, entries []dlq.Entry) (Result, error) {
	var result Result
	for next := 0; next < len(entries); {
		var items []capture.Item
		var receipts []*receipt
		for size := 0; next < len(entries) && len(receipts) < maxWriteItems && size < maxWriteBytes; next++ {
			item := itemOf(entries[next], name, next+1, r.indexOf != nil)
			receipt := &receipt{position: next + 1, group: fifo.Group{QueueURL: item.QueueURL, ID: item.Group}, settled: make(chan struct{})}
			receipts, item.Receipt = append(receipts, receipt), receipt
			switch {
			case item.Document == nil:
				receipt.Decline(errNoDocument)
			case r.blocked.Has(receipt.group):
				receipt.Decline(fifo.ErrBlocked)
			case r.collides(entries[next], item):
				receipt.Decline(errCollision)
			default:
				items, size = append(items, item), size+len(item.Document)
			}
		}
		if err := r.write(ctx, items); err != nil {
			return result, err
		}
		if err := r.await(ctx, receipts, &result); err != nil {
			return result, err
		}
	}
	return result, nil
}

// collides reports whether the item would overwrite a document that was meant for another index.
func (r *Replay) collides(entry dlq.Entry, item capture.Item) bool {
	if r.indexOf == nil || item.QueueURL != "" || entry.ID == "" {
		return false
	}
	if _, met := r.indexOf[entry.ID]; !met {
		r.indexOf[entry.ID] = entry.Target
	}
	return r.indexOf[entry.ID] != entry.Target
}

func (r *Replay) write(ctx context.Context, items []capture.Item) error {
	if len(items) == 0 {
		return nil
	}
	if r.sink.Write(ctx, items) != nil {
		return cmp.Or(context.Cause(ctx), errSinkEnded)
	}
	r.sink.Flush()
	return nil
}

func (r *Replay) await(ctx context.Context, receipts []*receipt, result *Result) error {
	for _, receipt := range receipts {
		select {
		case <-receipt.settled:
		case <-r.sink.Done():
			return errSinkEnded
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if receipt.stored {
			result.Stored++
			continue
		}
		result.Refused = append(result.Refused, Refusal{receipt.position, receipt.reason})
		r.blocked.Add(receipt.group)
	}
	return nil
}

type receipt struct {
	position int
	group    fifo.Group

	once    sync.Once
	settled chan struct{} // closed once the rest are set
	stored  bool
	reason  error
}

func (r *receipt) Commit()              { r.settle(true, nil) }
func (r *receipt) Decline(reason error) { r.settle(false, reason) }

func (r *receipt) settle(stored bool, reason error) {
	r.once.Do(func() {
		r.stored, r.reason = stored, reason
		close(r.settled)
	})
}
