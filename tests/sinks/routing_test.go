package sinks_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/tests/harness"
)

// A routedSink takes the documents of two queues that pass its filter, which takes restates in Go.
type routedSink struct {
	harness.Store
	name, filter string
	takes        func(n int) bool
	queues       []*harness.Queue
	otherQueue   *harness.Queue
}

func (s routedSink) yaml() string {
	options := s.Options
	if s.RotatesFiles {
		options += `,"roll_bytes":1` // an open file would outlast the outage
	}
	return fmt.Sprintf("- {%s, name: %s, filter: %q, queues: [%s, %s]}\n", options, s.name, s.filter, s.queues[0].Name, s.queues[1].Name)
}

// wantDocuments checks what the sink holds of the first sent messages of each queue. Only those from repeatsFrom on may be repeated.
func (s routedSink) wantDocuments(t *testing.T, sent, repeatsFrom int) {
	type numbered struct {
		queue string
		n     int
	}
	got, want := map[numbered]int{}, map[numbered]int{}
	for _, d := range s.Read(nil) {
		if id := (numbered{sqsmodel.QueueName(d.Meta.QueueURL), d.N}); got[id] == 0 || d.N < repeatsFrom {
			got[id]++
		}
	}
	for _, q := range s.queues {
		for n := range sent {
			if s.takes(n) {
				want[numbered{q.Name, n}] = 1
			}
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the sink %s has\n%v, want\n%v", s.name, got, want)
	}
}

func TestThreeQueuesReachThreeSinksThroughOutagesAndAKill(t *testing.T) {
	t.Parallel()
	const round = 12 // messages for each queue
	table, server := harness.NewPostgres(t).Store("documents"), harness.Embedded(t)
	create := func(name string) *harness.Queue { return server.CreateQueue(name, "VisibilityTimeout=2") }
	a, b, c := create("a"), create("b"), create("c.fifo")
	queues := []*harness.Queue{a, b, c}
	sinks := []routedSink{
		{harness.FolderStore(t), "folder", ".n % 2 == 0", func(n int) bool { return n%2 == 0 }, []*harness.Queue{a, b}, c},
		{table, "table", ".n % 2 == 1 or .n % 3 == 0", func(n int) bool { return n%2 == 1 || n%3 == 0 }, []*harness.Queue{a, c}, b},
		{harness.WebhookStore(t), "hook", ".n % 6 != 0", func(n int) bool { return n%6 != 0 }, []*harness.Queue{b, c}, a},
	}
	var config strings.Builder
	for _, s := range sinks {
		config.WriteString(s.yaml())
	}
	command := server.SourceSQS("capture", a.Name, b.Name, c.Name, "--config", writeYAML(t, "sinks:\n%s", &config))
	capture := command.Watch(t)
	capture.AwaitReadiness("200 ok")

	sent := 0
	fillDuringOutage := func(down routedSink) {
		down.SetDown(true)
		for _, q := range queues {
			q.Fill(round)
		}
		sent += round
		want := harness.Samples{"sink_failing": 1, fmt.Sprintf("messages_deleted_total{queue=%q}", down.otherQueue.Name): float64(sent)}
		for _, s := range sinks {
			want[fmt.Sprintf("sink_unhealthy{sink=%q}", s.name)] = 0
		}
		want[fmt.Sprintf("sink_unhealthy{sink=%q}", down.name)] = 1
		capture.Await(want)
		capture.AwaitReadiness("503 the sink " + down.name + " is failing")
	}
	for _, s := range sinks {
		fillDuringOutage(s)
		s.SetDown(false)
		for _, q := range queues {
			q.AwaitDepth(harness.Depth{})
		}
	}

	fillDuringOutage(sinks[1])
	capture.Signal(os.Kill)
	capture.Wait()
	sinks[1].SetDown(false)
	capture = command.Watch(t)
	capture.AwaitReadiness("200 ok")
	for _, q := range queues {
		q.AwaitDepth(harness.Depth{})
	}
	capture.Signal(os.Interrupt)
	capture.Wait().WantStatus(0)
	for _, s := range sinks {
		s.wantDocuments(t, sent, sent-round)
	}
}
