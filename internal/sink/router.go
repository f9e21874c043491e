package sink

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"source-sqs/capture"
	"source-sqs/internal/stage"
)

// A Router is the [capture.Sink] that passes each item to the sink that the stages chose for it.
type Router struct {
	sinks   []Named // by Item.Route, and then that of the dead letters if there is one
	scratch sync.Pool

	done context.Context
	stop context.CancelFunc
}

// Named is a sink with the name by which errors refer to it.
type Named struct {
	Name string
	capture.Sink
}

var _ capture.QueueFlusher = (*Router)(nil)

// NewRouter returns a Router, which closes the sinks when it is closed. letters takes what the stages reject, and may be nil.
func NewRouter(sinks []Named, letters capture.Sink) *Router {
	r := &Router{sinks: slices.Clone(sinks), scratch: sync.Pool{New: func() any { return new([]capture.Item) }}}
	if len(sinks) == 1 {
		r.sinks[0].Name = ""
	}
	if letters != nil {
		r.sinks = append(r.sinks, Named{Sink: letters})
	}
	r.done, r.stop = context.WithCancel(context.Background())
	for _, s := range r.sinks {
		go func() {
			select {
			case <-s.Done():
				r.stop() // that sink gives its reason when it is closed
			case <-r.done.Done():
			}
		}()
	}
	return r
}

func (r *Router) position(item capture.Item) int {
	if item.Route == stage.DeadLetters {
		return len(r.sinks) - 1
	}
	return item.Route
}

// Write gives each sink its items in one call, which keeps a FIFO group in order there. It blocks while any of them is full.
func (r *Router) Write(ctx context.Context, items []capture.Item) error {
	if len(items) == 0 {
		return nil
	}
	if !slices.ContainsFunc(items, func(item capture.Item) bool { return item.Route != items[0].Route }) {
		return r.write(ctx, r.position(items[0]), items)
	}
	own := r.scratch.Get().(*[]capture.Item)
	defer r.scratch.Put(own)
	for position := range r.sinks {
		*own = (*own)[:0]
		for i := range items {
			if r.position(items[i]) == position {
				*own = append(*own, items[i])
			}
		}
		err := r.write(ctx, position, *own)
		if clear(*own); err != nil {
			return err
		}
	}
	return nil
}

// write closes Done before it returns, if the sink is done. The caller then takes the reason from Close.
func (r *Router) write(ctx context.Context, position int, items []capture.Item) error {
	if len(items) == 0 {
		return nil
	}
	err := r.sinks[position].Write(ctx, items)
	if err != nil {
		select {
		case <-r.sinks[position].Done():
			r.stop()
		default:
		}
	}
	return err
}

// Flush flushes every sink.
func (r *Router) Flush() {
	for _, s := range r.sinks {
		s.Flush()
	}
}

// FlushQueue flushes what the sinks hold of one queue.
func (r *Router) FlushQueue(queueURL string) {
	for _, s := range r.sinks {
		capture.FlushQueue(s.Sink, queueURL)
	}
}

// Capacity implements [capture.PacedSink].
func (r *Router) Capacity(route int) int {
	if paced, ok := r.sinks[route].Sink.(capture.PacedSink); ok {
		return paced.Capacity(route)
	}
	return 0
}

// Portion is the largest [Batcher.Portion] of the sinks.
func (r *Router) Portion() (documents int) {
	for _, s := range r.sinks {
		if batcher, ok := s.Sink.(*Batcher); ok {
			documents = max(documents, batcher.Portion())
		}
	}
	return documents
}

// Done is closed once any sink can commit nothing more.
func (r *Router) Done() <-chan struct{} { return r.done.Done() }

// Close closes the sinks concurrently, so that one that is down does not use up the others' time.
func (r *Router) Close(ctx context.Context) error {
	defer r.stop()
	failures := make([]error, len(r.sinks))
	var closing sync.WaitGroup
	for i, s := range r.sinks {
		closing.Go(func() {
			if failures[i] = s.Close(ctx); failures[i] != nil && s.Name != "" {
				failures[i] = fmt.Errorf("the sink %s: %w", s.Name, failures[i])
			}
		})
	}
	closing.Wait()
	return cmp.Or(failures...)
}
