package fanout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"source-sqs/capture"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/message/streak"
	"source-sqs/internal/reject"
	"source-sqs/internal/sqs/sqsmodel"
)

// StageRoute is the stage in the rejection of a document that no sink takes.
const StageRoute = "route"

// keptBuffer is the largest buffer that is reused by a later Write.
const keptBuffer = 1 << 20

// A write is the working memory of one call of Write.
type write struct {
	outputs  []output // by branch
	rejected []capture.Item
	scratch  []byte
}

// An output is the items for one branch. The documents that its transform changed are in buffer.
type output struct {
	items  []capture.Item
	buffer []byte
}

// Write gives each branch its items in one call, which keeps a FIFO group in order there.
// It blocks while any of those branches is full.
func (s *Sink) Write(ctx context.Context, items []capture.Item) error {
	w := s.writes.Get().(*write)
	defer s.recycle(w)

	var blocked sqsmodel.BlockedGroups
	receipts := make([]sharedReceipt, len(items))
	for i, item := range items {
		receipt, group := &receipts[i], sqsmodel.Group{QueueURL: item.QueueURL, ID: item.Group}
		receipt.original, item.Receipt = item.Receipt, receipt
		receipt.open.Store(1) // keeps it open until every branch has been given its copy
		if blocked.Has(group) {
			receipt.fail(sqsmodel.ErrBlocked)
		} else if err := s.route(ctx, w, item, receipt); err != nil {
			return err
		} else if receipt.failure.Load() != nil {
			blocked.Add(group)
		}
	}

	for _, b := range s.branches {
		if out := w.outputs[b.number].items; len(out) > 0 {
			if err := b.Sink.Write(ctx, out); err != nil {
				return s.explain(b.Sink, err)
			}
		}
	}
	if len(w.rejected) > 0 {
		if err := s.options.Rejects.Write(ctx, w.rejected); err != nil {
			return err
		}
	}
	for i := range receipts {
		receipts[i].Commit()
	}
	return nil
}

// explain closes Done before Write returns, if the branch is done. The engine then takes the reason from Close.
func (s *Sink) explain(failed capture.Sink, err error) error {
	select {
	case <-failed.Done():
		s.stop(nil)
	default:
	}
	return err
}

// route adds an item to the output of each branch that takes it.
func (s *Sink) route(ctx context.Context, w *write, item capture.Item, receipt *sharedReceipt) error {
	taken := false
	for _, b := range s.branchesOf(item.QueueURL) {
		own := item
		if b.Program != nil {
			result, err := b.Program.Apply(ctx, w.scratch, item.Document, "")
			if failure, ok := errors.AsType[*reject.Error](err); ok {
				own.Rejection = &reject.Error{Sink: b.Name, Stage: failure.Stage, Reason: failure.Reason, Detail: failure.Detail}
				taken, err = true, s.reject(ctx, w, &b.rejections, own, receipt)
			} else {
				b.rejections.Accept()
			}
			if err != nil {
				return err
			}
			if result.Document == nil {
				continue
			}
			own.Document = w.keep(b, item.Document, result.Document)
		}
		taken = true
		receipt.open.Add(1)
		w.outputs[b.number].items = append(w.outputs[b.number].items, own)
	}
	if taken {
		s.unrouted.Accept()
		return nil
	}
	item.Rejection = &reject.Error{Stage: StageRoute, Reason: "no sink takes the document: widen a sink's queues or filter, or drop it with the binding's filter"}
	return s.reject(ctx, w, &s.unrouted, item, receipt)
}

// keep returns a branch's document in memory that lasts until the end of the Write.
func (w *write) keep(b *branch, input, result []byte) []byte {
	if &result[0] == &input[0] {
		return input
	}
	out := &w.outputs[b.number]
	w.scratch, out.buffer = result, append(out.buffer, result...)
	return slices.Clip(out.buffer[len(out.buffer)-len(result):])
}

func (s *Sink) reject(ctx context.Context, w *write, rejections *streak.Counter, item capture.Item, receipt *sharedReceipt) error {
	for {
		stands, state := rejections.Reject(streak.ID{QueueURL: item.QueueURL, MessageID: item.Message.ID})
		switch {
		case state == streak.NoneAccepted:
			err := fmt.Errorf("%d messages in a row were rejected and none was accepted (%w), so the rest stay in the queue", rejections.Limit, item.Rejection)
			s.stop(err)
			return err
		case state == streak.Failing && s.options.OnFailing != nil:
			s.options.OnFailing(item.Rejection)
		}
		if stands {
			break
		}
		if !retry.Sleep(ctx, streak.Interval) {
			return ctx.Err()
		}
	}
	if s.options.Rejects == nil {
		receipt.fail(item.Rejection)
		return nil
	}
	receipt.open.Add(1)
	item.Group = "" // the engine still deletes the group in order
	w.rejected = append(w.rejected, item)
	return nil
}

func (s *Sink) recycle(w *write) {
	for i := range w.outputs {
		out := &w.outputs[i]
		clear(out.items)
		if out.items, out.buffer = out.items[:0], out.buffer[:0]; cap(out.buffer) > keptBuffer {
			out.buffer, w.scratch = nil, nil
		}
	}
	w.rejected = nil
	s.writes.Put(w)
}

// A sharedReceipt settles the original receipt after every branch has settled its copy of the item.
// It relies on each branch to settle an item once, as the sinks of this module do.
type sharedReceipt struct {
	original capture.Receipt
	open     atomic.Int32
	failure  atomic.Pointer[error]
}

// Commit implements capture.Receipt.
func (r *sharedReceipt) Commit() {
	if r.open.Add(-1) != 0 {
		return
	}
	if failure := r.failure.Load(); failure != nil {
		r.original.Decline(*failure)
	} else {
		r.original.Commit()
	}
}

// Decline implements capture.Receipt.
func (r *sharedReceipt) Decline(reason error) {
	r.fail(reason)
	r.Commit()
}

func (r *sharedReceipt) fail(reason error) { r.failure.CompareAndSwap(nil, &reason) }
