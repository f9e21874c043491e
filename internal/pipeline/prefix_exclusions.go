package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

// eligible returns the queues that a prefix may take, in order of URL. It marks the others, and logs each once.
func (w *prefixWatcher) eligible() (queues []*watchedQueue) {
	w.markDeadLetterQueues()
	for _, url := range slices.Sorted(maps.Keys(w.queues)) {
		q := w.queues[url]
		if q.ownBinding || q.excluded {
			continue
		}
		if reason := w.exclusion(q); reason != "" {
			q.excluded = true
			w.log.WithFields(logrus.Fields{"queue": q.Name, "prefix": q.binding.QueuePrefix, "reason": reason}).Info("The prefix leaves out a queue")
			continue
		}
		queues = append(queues, q)
	}
	return queues
}

// findSources asks SQS which of the prefixes' queues are dead-letter queues, since a source may be outside every binding.
// It fails if a transient error leaves that unknown for a queue that is not yet captured.
func (w *prefixWatcher) findSources(ctx context.Context) error {
	var lookups errgroup.Group
	lookups.SetLimit(concurrentLookups)
	for _, q := range w.queues {
		if q.ownBinding || q.excluded {
			continue
		}
		lookups.Go(func() error {
			source, err := sqsapi.DeadLetterOf(ctx, w.client, q.URL)
			if q.deadLetterOf = cmp.Or(q.deadLetterOf, source); q.captured {
				return nil
			}
			return err
		})
	}
	return lookups.Wait()
}

// markDeadLetterQueues goes by the redrive policies that were read, which works where findSources is denied.
func (w *prefixWatcher) markDeadLetterQueues() {
	sources := map[string][]*watchedQueue{} // by the name of their dead-letter queue
	for _, q := range w.queues {
		sources[q.target.Name] = append(sources[q.target.Name], q)
	}
	for _, q := range w.queues {
		for _, source := range sources[q.Name] {
			// A dead-letter queue is in its source's account, which a server may spell differently in a URL and an ARN.
			if source != q && (!source.ownBinding || sqsmodel.Match(source.target, q.Queue)) {
				q.deadLetterOf = source.Name
			}
		}
	}
}

// exclusion returns why a prefix must not take the queue, or "" if it may.
func (w *prefixWatcher) exclusion(q *watchedQueue) string {
	switch {
	case slices.ContainsFunc(w.sinks, func(t destinations.Target) bool { return sendsTo(t, q.Name) }):
		return "a sink sends to a queue of this name"
	case q.deadLetterOf != "":
		return "it is the dead-letter queue of " + q.deadLetterOf
	case len(w.sinks) > 0 && !slices.ContainsFunc(w.sinks, func(t destinations.Target) bool { return t.Queues.Matches(q.Name) }):
		return "it is not among the queues of any sink"
	}
	return ""
}

// sendsTo compares names alone, since one queue has many URLs and a missed match would loop its messages forever.
func sendsTo(t destinations.Target, queueName string) bool {
	return t.Kind == "sqs" && sqsmodel.QueueName(t.Address.Resource) == queueName
}
