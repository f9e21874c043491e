package pipeline

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"source-sqs/capture"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/sink"
	"source-sqs/internal/status"
	"source-sqs/spec"
)

// A slowTable commits once an hour unless it is flushed.
type slowTable struct {
	sink.Destination // whose Write and Check are never called
	finish           func(context.Context) error
}

func (d slowTable) Traits() sink.Traits {
	return sink.Traits{FlushBytes: 1 << 20, FlushAge: time.Hour, Committer: d, Finish: d.finish}
}
func (d slowTable) Stage(context.Context, *sink.Batch) (sink.Staged, error) { return d, nil }
func (slowTable) Commit(context.Context, uuid.UUID, []sink.Staged) error    { return nil }
func (slowTable) Duplicate(int) bool                                        { return false }
func (slowTable) Close() error                                              { return nil }

func TestOnlyAFiniteRunThatEndsByItselfFinishesItsSinks(t *testing.T) {
	const messages, maintenance = 3, 10 * time.Minute
	for name, c := range map[string]struct {
		options          capture.Options
		signalAfter      time.Duration
		begun, completed bool
	}{
		"drain":                 {capture.Options{Drain: true}, time.Hour, true, true},
		"max messages":          {capture.Options{MaxMessages: messages}, time.Hour, true, true},
		"signal while it runs":  {capture.Options{MaxMessages: messages + 1}, time.Minute, false, false},
		"signal in maintenance": {capture.Options{Drain: true}, maintenance / 2, true, false},
		"endless":               {capture.Options{}, time.Minute, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := localsqs.New(localsqs.Options{})
				defer server.Close()
				var deleted atomic.Int64
				server.Observe(func(e localsqs.Event) {
					if e.Kind == localsqs.Deleted {
						deleted.Add(1)
					}
				})
				url, err := server.CreateQueue("q", nil)
				for range messages {
					err = errors.Join(err, server.Send("q", localsqs.Message{Body: "{}"}))
				}
				if err != nil {
					t.Fatal(err)
				}

				var begun, completed bool
				batcher := sink.New(slowTable{finish: func(ctx context.Context) error {
					if begun = true; deleted.Load() != messages {
						t.Errorf("maintenance began with %d messages deleted", deleted.Load())
					}
					select {
					case <-time.After(maintenance):
						completed = true
					case <-ctx.Done():
					}
					return errors.New("it failed, which loses nothing")
				}}, sink.Options{})
				c.options.Bindings = []spec.Binding{{QueueURL: url}}
				run := Capture{
					Status: status.Run{Engine: capture.New(server.Client(), batcher, c.options), Drain: c.options.Drain, MaxMessages: c.options.MaxMessages},
					sinks:  &openSinks{batchers: []*sink.Batcher{batcher}}, stopping: make(chan struct{}), prefixes: newPrefixWatchers(0),
				}
				ctx, signal := context.WithCancel(t.Context())
				defer time.AfterFunc(c.signalAfter, signal).Stop()
				if err := run.Run(ctx); err != nil || begun != c.begun || completed != c.completed || deleted.Load() != messages {
					t.Errorf("error %v, maintenance begun %v and completed %v, %d deleted", err, begun, completed, deleted.Load())
				}
			})
		})
	}
}
