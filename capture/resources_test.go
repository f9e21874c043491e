package capture

import (
	"context"
	"testing"
	"testing/synctest"

	"source-sqs/internal/capacity"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

func TestQueuesThatAreAddedLaterStayWithinTheMemoryLimit(t *testing.T) {
	for expected, wantPools := range map[int]int{0: 1, 2: 2, 5: 3} {
		synctest.Test(t, func(t *testing.T) {
			server := localsqs.New(localsqs.Options{})
			defer server.Close()
			runner, err := stage.NewRunner(stage.Options{Sinks: []stage.SinkRule{{Queues: []string{"a"}}, {Queues: []string{"b"}}, {Queues: []string{"c"}}}})
			if err != nil {
				t.Fatal(err)
			}
			limits := capacity.For(256<<20, 1024)
			engine := New(server.Client(), committingSink{}, Options{Runner: runner, Limits: &limits, ExpectedPools: expected})
			ctx, stop := context.WithCancel(t.Context())
			result := make(chan error)
			go func() { result <- engine.Run(ctx) }()
			synctest.Wait()
			for _, name := range []string{"a", "b", "c"} {
				url, err := server.CreateQueue(name, nil)
				if err == nil {
					err = engine.Add(spec.Binding{QueueURL: url})
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			stop()
			if err := <-result; err != nil {
				t.Fatal(err)
			}

			var total int64
			for _, pool := range engine.pools {
				total += pool.budget.limit
			}
			if len(engine.pools) != wantPools || total > limits.ResponseBytes {
				t.Errorf("with %d expected, %d pools have %d bytes, want %d within %d", expected, len(engine.pools), total, wantPools, limits.ResponseBytes)
			}
		})
	}
}

func TestAQueueWithoutMemoryOfItsOwnSharesWithItsRegion(t *testing.T) {
	runner, err := stage.NewRunner(stage.Options{})
	if err != nil {
		t.Fatal(err)
	}
	stages, err := runner.Bind(spec.Binding{QueueURL: "orders"})
	if err != nil {
		t.Fatal(err)
	}
	west, east := &resources{key: poolKey{"west", "other sinks"}}, &resources{key: poolKey{"east", "other sinks"}}
	engine := &Engine{pools: []*resources{west, east}, maxPools: 2}
	for region, want := range map[string]*resources{"west": west, "north": east} {
		if got := engine.poolOf(&queue{regionName: region, stages: stages}); got != want {
			t.Errorf("a queue in %s joins the pool of %s", region, got.key.region)
		}
	}
}
