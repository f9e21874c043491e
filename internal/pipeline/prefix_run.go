package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"source-sqs/capture"
	"source-sqs/internal/aws/awserr"
)

// run runs the engine, and watches the prefixes meanwhile unless it is a drain. A nil watcher only runs the engine.
func (w *prefixWatcher) run(ctx context.Context, engine *capture.Engine, drain bool) error {
	if w == nil {
		return engine.Run(ctx)
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	if !drain {
		watcher.Go(func() { w.watch(watching, engine) })
	}
	err := engine.Run(ctx)
	stop()
	watcher.Wait()
	return w.ignoreDeleted(err, engine.Stats())
}

// ignoreDeleted replaces a run's error if it only says that a prefix's queue was deleted.
// The engine returns the first queue's error alone, so the other queues are then checked here.
func (w *prefixWatcher) ignoreDeleted(err error, queues []capture.QueueStats) error {
	deleted := func(stats capture.QueueStats) bool {
		q := w.queues[stats.URL]
		return stats.Failure != nil && awserr.NoQueue(stats.Failure) && (q == nil || !q.ownBinding)
	}
	if !slices.ContainsFunc(queues, func(stats capture.QueueStats) bool { return deleted(stats) && errors.Is(err, stats.Failure) }) {
		return err
	}
	for _, stats := range slices.DeleteFunc(queues, deleted) {
		switch {
		case stats.Failure != nil:
			return stats.Failure
		case stats.Left > 0 && (stats.Declined > 0 || stats.Mismatched == 0):
			return fmt.Errorf("some of the messages in %s could not be captured, and are still there", stats.URL)
		}
	}
	return nil
}
