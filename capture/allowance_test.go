package capture_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

type discard struct{}

func (discard) Traits() sink.Traits {
	return sink.Traits{FlushBytes: 1 << 20, FlushAge: 20 * time.Millisecond, Writers: 8}
}
func (discard) Check(context.Context) error              { return nil }
func (discard) Write(context.Context, *sink.Batch) error { return nil }
func (discard) Close() error                             { return nil }

// A pacedRun drains the queues named slow* into a sink with a rate, and those named fast* into one without.
type pacedRun struct {
	*fixture
	slow, fast *sink.Batcher
}

func withPacedRun(t *testing.T, rate float64, test func(t *testing.T, r pacedRun)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, server: localsqs.New(localsqs.Options{Latency: 20 * time.Millisecond})}
		defer f.server.Close()
		test(t, pacedRun{f, sink.New(discard{}, sink.Options{Rate: rate}), sink.New(discard{}, sink.Options{})})
	})
}

func (r pacedRun) start() {
	runner, err := stage.NewRunner(stage.Options{Sinks: []stage.SinkRule{{Queues: []string{"slow*"}}, {Queues: []string{"fast*"}}}})
	if err != nil {
		r.t.Fatal(err)
	}
	r.options.Runner, r.options.Drain = runner, true
	ctx, stop := context.WithCancel(r.t.Context())
	router := sink.NewRouter([]sink.Named{{Sink: r.slow}, {Sink: r.fast}}, nil)
	r.engine, r.stop, r.result = capture.New(r.server.Client(), router, r.options), stop, make(chan error, 1)
	go func() { r.result <- r.engine.Run(ctx) }()
}

// mostHeld watches the messages in flight for some seconds.
func (r pacedRun) mostHeld(seconds int) (most int64) {
	for range seconds {
		time.Sleep(time.Second)
		var held int64
		for _, stats := range r.engine.Stats() {
			held += stats.Held
		}
		most = max(most, held)
	}
	return most
}

func TestAPacedSinkIsGivenAMinuteOfWork(t *testing.T) {
	for _, c := range []struct {
		name                 string
		queues, each, groups int
		parts, mostHeld      int
	}{
		{name: "one queue", queues: 1, each: 200, parts: 1, mostHeld: 62},
		{name: "FIFO", queues: 1, each: 200, groups: 20, parts: 1, mostHeld: 62},
		{name: "many queues", queues: 100, each: 2, parts: 1, mostHeld: 62},
		{name: "split", queues: 2, each: 5, parts: 50, mostHeld: 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			withPacedRun(t, 1, func(t *testing.T, r pacedRun) {
				for i := range c.queues {
					name := fmt.Sprint("slow", i)
					if c.groups > 0 {
						name += ".fifo"
					}
					if c.parts == 1 {
						r.queue(name, 30*time.Second, c.each, c.groups)
						continue
					}
					r.queue(name, 30*time.Second, 0, 0)
					r.options.Bindings[i] = spec.Binding{QueueURL: r.options.Bindings[i].QueueURL, Split: "lines"}
					for range c.each {
						r.send(name, localsqs.Message{Body: strings.Repeat("line\n", c.parts)})
					}
				}
				r.start()
				if held := r.mostHeld(150); held > int64(c.mostHeld) || r.slow.Stored() < 148 || r.slow.Stored() > 151 {
					t.Errorf("held %d messages, and stored %d documents in 150 seconds", held, r.slow.Stored())
				}
				if err := r.wait(); err != nil || r.slow.Stored() != int64(c.queues*c.each*c.parts) {
					t.Errorf("stored %d: %v", r.slow.Stored(), err)
				}
				r.wantNoRedelivery()
			})
		})
	}
}

func TestAPacedSinkSlowsNeitherOtherQueuesNorAStop(t *testing.T) {
	withPacedRun(t, 0.5, func(t *testing.T, r pacedRun) {
		r.queue("slow", time.Minute, 100, 0)
		r.queue("fast", time.Minute, 2000, 0)
		r.start()
		time.Sleep(5 * time.Second)
		began := time.Now()
		r.stop()
		if err := r.wait(); err != nil || time.Since(began) > 2*time.Second || r.fast.Stored() != 2000 {
			t.Errorf("stopped after %s, with %d in the other sink: %v", time.Since(began), r.fast.Stored(), err)
		}
		r.wantDepth("slow", localsqs.Depth{Visible: 97})
	})
}
