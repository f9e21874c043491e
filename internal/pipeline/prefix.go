package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"source-sqs/capture"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/config"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// listInterval lets a new queue wait for a second listing and still be captured within a minute.
const listInterval = 20 * time.Second

// A prefixWatcher keeps an engine's queues in step with the prefix bindings. It is not safe for concurrent use.
type prefixWatcher struct {
	client   *sqs.Client
	log      logrus.FieldLogger
	bindings []spec.Binding // with their URLs resolved
	sinks    []destinations.Target
	queues   map[string]*watchedQueue // by URL
	matched  map[string]bool          // the URLs that a prefix has ever matched

	claims         *claims
	boundElsewhere []sqsmodel.Queue
}

// A watchedQueue is a queue that a prefix matches, or that has its own binding and so only has its redrive policy read.
type watchedQueue struct {
	sqsmodel.Queue
	binding    spec.Binding
	ownBinding bool

	inspected    bool           // SQS has described it, or has refused to
	created      string         // tells it from an earlier queue of the same name
	target       sqsmodel.Queue // its dead-letter queue, if it has one
	deadLetterOf string         // stays set, so that deleting the source does not expose its dead letters

	ready    bool // it need not wait for another listing
	captured bool
	excluded bool // the exclusion has been logged
}

// matchPrefixes lists the queues once, and returns the bindings of those that the prefixes take.
// The watcher is nil if there is no prefix. Call it after resolve.
func (p *Pipeline) matchPrefixes(ctx context.Context, client *sqs.Client) (*prefixWatcher, []spec.Binding, error) {
	if !slices.ContainsFunc(p.Bindings, isPrefix) {
		return nil, nil, nil
	}
	w := &prefixWatcher{client: client, log: p.options.Log, bindings: p.Bindings, sinks: destinations.Targets(p.File), queues: map[string]*watchedQueue{}}
	w.matched, w.claims, w.boundElsewhere = map[string]bool{}, p.claims, p.boundElsewhere
	for _, b := range withoutPrefixes(p.Bindings) {
		w.queues[b.QueueURL] = &watchedQueue{Queue: sqsmodel.Identify(b.QueueURL), ownBinding: true}
	}
	if err := w.list(ctx); err != nil {
		return nil, nil, err
	}
	if _, err := w.inspect(ctx); err != nil {
		return nil, nil, err
	}
	if err := w.findSources(ctx); err != nil {
		return nil, nil, err
	}
	var matched []spec.Binding
	for _, q := range w.eligible() {
		q.ready, q.captured, matched = true, true, append(matched, q.binding)
	}
	for _, b := range p.Bindings {
		if isPrefix(b) && !slices.ContainsFunc(matched, func(m spec.Binding) bool { return m.QueuePrefix == b.QueuePrefix }) {
			w.log.WithField("prefix", b.QueuePrefix).Warn("The prefix has no queue to capture yet")
		}
	}
	return w, matched, nil
}

// watch adds and removes the engine's queues until ctx is cancelled.
func (w *prefixWatcher) watch(ctx context.Context, engine *capture.Engine) {
	for retry.Sleep(ctx, listInterval) {
		if err := w.update(ctx, engine); err != nil && ctx.Err() == nil {
			w.log.WithError(err).Warn("Looking for new queues failed, and will be retried")
		}
	}
}

func (w *prefixWatcher) update(ctx context.Context, engine *capture.Engine) error {
	listErr := w.list(ctx)
	deleted, inspectErr := w.inspect(ctx)
	for _, q := range deleted {
		if q.captured {
			engine.Remove(q.URL)
			w.log.WithField("queue", q.Name).Info("The queue was deleted, and is no longer captured")
		}
	}
	sourcesErr := w.findSources(ctx)
	eligible := w.eligible()
	for _, q := range w.queues {
		if q.captured && q.excluded {
			engine.Remove(q.URL)
			q.captured = false
		}
	}
	if err := cmp.Or(listErr, inspectErr, sourcesErr); err != nil {
		return err // a new queue may be the dead-letter queue of one that could not be read
	}

	inEngine := map[string]bool{} // includes a removed queue until the sink has finished with its messages
	for _, stats := range engine.Stats() {
		inEngine[stats.URL] = true
	}
	for _, q := range eligible {
		// A dead-letter queue is created before its source, so a new queue waits for one more listing.
		if q.ready && !inEngine[q.URL] {
			if err := w.claims.take(w.client, q.binding); err != nil {
				w.log.WithField("prefix", q.binding.QueuePrefix).WithError(err).Warn("The prefix leaves out a new queue")
				q.excluded = true
				continue
			}
			if engine.Add(q.binding) != nil {
				return nil //nolint:nilerr // the binding was checked at start, so the engine is stopping
			}
			q.captured = true
			w.log.WithFields(logrus.Fields{"queue": q.Name, "prefix": q.binding.QueuePrefix}).Info("Capturing a new queue")
		}
		q.ready = true
	}
	return nil
}

// list records the queues that are new. It forgets none, since a listing may lag and leave out a live queue.
func (w *prefixWatcher) list(ctx context.Context) error {
	for _, b := range w.bindings {
		if !isPrefix(b) {
			continue
		}
		listed, err := sqsapi.List(ctx, w.client, b.QueuePrefix)
		if err != nil {
			return err
		}
		for _, q := range listed {
			if w.queues[q.URL] != nil || w.hasOwnBinding(q) {
				continue
			}
			if binding, ok := config.PrefixBinding(w.bindings, q.Name); ok {
				binding.QueueURL, w.matched[q.URL] = q.URL, true
				w.queues[q.URL] = &watchedQueue{Queue: q, binding: binding}
			}
		}
	}
	return nil
}

func (w *prefixWatcher) hasOwnBinding(q sqsmodel.Queue) bool {
	if slices.ContainsFunc(w.boundElsewhere, func(bound sqsmodel.Queue) bool { return sqsmodel.Match(bound, q) }) {
		return true
	}
	return slices.ContainsFunc(w.bindings, func(b spec.Binding) bool {
		return sqsmodel.QueueName(b.QueueURL) == q.Name && sqsmodel.Match(sqsmodel.Identify(b.QueueURL), q)
	})
}

// inspect reads each queue's redrive policy, and forgets and returns the queues that were deleted.
// It fails if a transient error leaves a queue's policy unknown. The engine reports the permanent errors.
func (w *prefixWatcher) inspect(ctx context.Context) (deleted []*watchedQueue, err error) {
	queues := slices.Collect(maps.Values(w.queues))
	found, failures := make([]sqsapi.Queue, len(queues)), make([]error, len(queues))
	var lookups errgroup.Group
	lookups.SetLimit(concurrentLookups)
	for i, q := range queues {
		lookups.Go(func() error {
			found[i], failures[i] = sqsapi.Inspect(ctx, w.client, q.URL)
			return nil
		})
	}
	_ = lookups.Wait() // the errors are in failures

	for i, q := range queues {
		failure, created := failures[i], found[i].Attributes["CreatedTimestamp"]
		switch {
		case failure == nil:
			if q.created != "" && q.created != created && !q.ownBinding {
				deleted, q = append(deleted, q), &watchedQueue{Queue: q.Queue, binding: q.binding}
				w.queues[q.URL] = q
			}
			q.inspected, q.created, q.target = true, created, sqsmodel.Queue{}
			if redrive := found[i].Redrive(); redrive != nil {
				q.target = sqsmodel.Identify(redrive.Target)
			}
		case awserr.NoQueue(failure) && !q.ownBinding:
			deleted = append(deleted, q)
			delete(w.queues, q.URL)
		case awserr.Permanent(failure):
			q.inspected = true
		case !q.inspected:
			err = failure
		}
	}
	return deleted, err
}
