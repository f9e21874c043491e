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

// prefixWatchers are the watchers of a capture's places. That of a place that answers late is added during the run.
type prefixWatchers struct{ added chan *prefixWatcher }

func newPrefixWatchers(places int) *prefixWatchers {
	return &prefixWatchers{make(chan *prefixWatcher, places)}
}

// add ignores the nil watcher of a place that has no prefix.
func (ws *prefixWatchers) add(w *prefixWatcher) {
	if w != nil {
		ws.added <- w
	}
}

// run runs the engine, and watches the prefixes meanwhile unless it is a drain.
func (ws *prefixWatchers) run(ctx context.Context, engine *capture.Engine, drain bool) error {
	watching, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	var all []*prefixWatcher
	running.Go(func() {
		for w := range ws.added {
			if all = append(all, w); !drain {
				running.Go(func() { w.watch(watching, engine) })
			}
		}
	})
	err := engine.Run(ctx)
	close(ws.added)
	stop()
	running.Wait()
	return ignoreDeleted(all, err, engine.Stats())
}

// ignoreDeleted replaces a run's error if it only says that a prefix's queue was deleted.
// The engine returns the first queue's error alone, so the other queues are then checked here.
func ignoreDeleted(watchers []*prefixWatcher, err error, queues []capture.QueueStats) error {
	deleted := func(stats capture.QueueStats) bool {
		return stats.Failure != nil && awserr.NoQueue(stats.Failure) &&
			slices.ContainsFunc(watchers, func(w *prefixWatcher) bool { return w.matched[stats.URL] })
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
