package capture

import (
	"context"

	"source-sqs/document"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/internal/stage"
)

// startStages hands a batch to the workers, which release it. It does not wait for them, so a slow message does not stop receiving.
func (q *queue) startStages(ctx context.Context, b *batch) {
	var messages [sqswire.MaxBatch]*document.Message
	sources := make([]source, len(b.deliveries))
	for i, l := range b.admitted {
		if l != nil {
			messages[i] = &b.deliveries[i].Message
			sources[i] = source{l, q.streams.Arrive(messages[i], b.window.from)}
			l.openParts.Store(1)
		}
	}
	q.working.Add(1)
	q.shared.workers.Start(ctx, q.stages, messages[:], func(lane *stage.Lane) { q.runLane(ctx, lane, sources) }, func() {
		q.release(b)
		q.working.Done()
	})
}

// runLane writes what the stages make of a lane's messages. After an error, the stop releases those that are unfinished.
func (q *queue) runLane(ctx context.Context, lane *stage.Lane, sources []source) {
	w := q.newPartWriter()
	defer w.recycle()
	var err error
	for i := 0; i < len(lane.Jobs) && err == nil; i++ {
		err = q.runJob(ctx, w, &lane.Jobs[i], sources[lane.Jobs[i].Index])
	}
	fatal := q.stages.Fatal()
	if err == nil || fatal != nil { // the rejections below the limit stand
		_ = w.flush(ctx)
	}
	if fatal != nil {
		q.giveUp(fatal)
	}
}

func (q *queue) runJob(ctx context.Context, w *partWriter, job *stage.Job, from source) error {
	l, dropped, kept := from.lease, false, false
	if l.aborted.Load() {
		w.finish(from)
		return nil
	}
	for result, err := range job.Results(ctx) {
		if err != nil {
			return err
		}
		if result.DroppedBy != "" {
			dropped = true
			q.documents.add(Dropped)
			continue
		}
		if kept = true; result.Failure != nil {
			l.fail(result.Failure)
		}
		if err := w.add(ctx, from, result); err != nil {
			return err
		}
		if l.aborted.Load() {
			break
		}
	}
	q.health.succeeded(actionGetObject)
	if kept || q.engine.options.Selection == nil {
		q.drops.review(l, dropped)
	} else { // a filter that reads the clock can drop a message that it has chosen
		l.fail(errNotChosen)
	}
	w.finish(from)
	return nil
}
