package pipeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/capture"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/config"
	"source-sqs/spec"
)

// startGrace is how long the places that are ready wait for the others, so that a mistake in any stops the start.
const startGrace = 3 * time.Second

// A place is the bindings that have one region and role, and so one client.
type place struct {
	client   *sqs.Client
	bindings []spec.Binding
	pipeline Pipeline // a copy, so that places can be checked at the same time
}

// places groups the bindings, in the order of the configuration.
func (p *Pipeline) places(ctx context.Context) (places []*place, err error) {
	claims := new(claims)
	for _, b := range p.Bindings {
		client, err := p.ClientFor(ctx, b)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(places, func(known *place) bool { return known.client == client })
		if i < 0 {
			i, places = len(places), append(places, &place{client: client, pipeline: *p})
			places[i].pipeline.claims = claims
		}
		places[i].bindings = append(places[i].bindings, b)
	}
	for _, at := range places {
		for _, other := range places {
			if other != at && other.region() == at.region() {
				for _, b := range withoutPrefixes(other.bindings) {
					at.pipeline.boundElsewhere = append(at.pipeline.boundElsewhere, config.QueueOf(b))
				}
			}
		}
	}
	return places, p.checkDefaultRegion()
}

func (at *place) region() string { return at.client.Options().Region }

// part returns a pipeline that has only the place's bindings.
func (at *place) part() *Pipeline {
	part := at.pipeline
	part.Bindings = slices.Clone(at.bindings)
	return &part
}

// placeholders stand for the place's queues while they are not known.
func (at *place) placeholders() []spec.Binding {
	bindings := slices.Clone(at.bindings)
	for i, b := range bindings {
		bindings[i].QueueURL = cmp.Or(b.QueueURL, describe(b))
	}
	return bindings
}

// A placeStart is the result of one attempt to find and check a place's queues.
type placeStart struct {
	place   *place
	queues  []spec.Binding
	watcher *prefixWatcher // nil without a prefix
	err     error
}

func (at *place) start(ctx context.Context) placeStart {
	s, part := placeStart{place: at}, at.part()
	if s.queues, s.watcher, s.err = part.startQueues(ctx, at.client); s.err == nil {
		s.err = part.claims.take(at.client, s.queues...)
	}
	return s
}

// startedQueues are what a capture starts with.
type startedQueues struct {
	ready    []spec.Binding
	pending  []capture.Pending
	sources  []spec.Binding // the ready queues, and the pending ones that are not prefixes
	regions  map[string]bool
	watchers *prefixWatchers
}

// startPlaces finds and checks the queues of all places at once. It fails for any mistake, and if no place answers.
// Otherwise a place that is down or slow is left for the engine to wait for.
func (p *Pipeline) startPlaces(ctx context.Context) (_ startedQueues, err error) {
	places, err := p.places(ctx)
	if err != nil {
		return startedQueues{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			cancel()
		}
	}()
	firstAttempts, finished := map[*place]chan placeStart{}, make(chan placeStart, len(places))
	for _, at := range places {
		first := make(chan placeStart, 1)
		firstAttempts[at] = first
		go func() {
			s := at.start(ctx)
			first <- s
			finished <- s
		}()
	}
	ready, err := awaitPlaces(finished, len(places))
	if err != nil {
		return startedQueues{}, err
	}

	started := startedQueues{regions: map[string]bool{}, watchers: newPrefixWatchers(len(places))}
	for _, at := range places {
		started.regions[at.region()] = true
		if s, ok := ready[at]; ok {
			started.ready, started.sources = append(started.ready, s.queues...), append(started.sources, s.queues...)
			started.watchers.add(s.watcher)
			continue
		}
		p.options.Log.WithField("region", at.region()).Warn("Starting without the queues of a region that has not answered. They will be captured once it does")
		started.sources = append(started.sources, withoutPrefixes(at.bindings)...)
		started.pending = append(started.pending, at.pending(firstAttempts[at], started.watchers))
	}
	return started, nil
}

// awaitPlaces returns the places that are ready when all have finished, or startGrace after the first was.
func awaitPlaces(finished <-chan placeStart, count int) (map[*place]placeStart, error) {
	ready := map[*place]placeStart{}
	var outage error
	var grace <-chan time.Time
	for range count {
		select {
		case <-grace:
			return ready, nil
		case s := <-finished:
			switch {
			case s.err == nil:
				if ready[s.place] = s; grace == nil {
					grace = time.After(startGrace)
				}
			case awserr.Outage(s.err):
				outage = cmp.Or(outage, s.err)
			default:
				return nil, s.err
			}
		}
	}
	if len(ready) == 0 {
		return nil, outage
	}
	return ready, nil
}

// pending goes on from the first attempt, which may still be running.
func (at *place) pending(first <-chan placeStart, watchers *prefixWatchers) capture.Pending {
	return capture.Pending{Bindings: at.placeholders(), Find: func(ctx context.Context) ([]spec.Binding, error) {
		var s placeStart
		if first == nil {
			s = at.start(ctx)
		} else {
			select {
			case s = <-first:
				first = nil
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
		}
		if s.err == nil {
			watchers.add(s.watcher)
			at.pipeline.options.Log.WithField("region", at.region()).Info("The region has answered, and its queues are being captured")
		}
		return s.queues, s.err
	}}
}
