package dsm

import (
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"source-sqs/document"
)

const account = "https://sqs.eu-west-1.amazonaws.com/123456789012/"

func noon() time.Time { return time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC) }

func arrive(c *Consumer, at time.Time, wait time.Duration) Checkpoint {
	return c.Arrive(&document.Message{Body: []byte("hello"), SentAt: at.Add(-wait)}, at)
}

// exporting returns a Monitor that keeps its checkpoints, under the names that the vectors use.
func exporting() *Monitor {
	return New(Options{Service: "sqs-capture", Env: "prod", URL: "none://127.0.0.1"})
}

func near[T float64 | time.Duration](got, want T) bool {
	return math.Abs(float64(got-want)) <= 0.008*float64(want)
}

func TestArriveStartsAPathwayAndRecordsNothing(t *testing.T) {
	m := New(Options{Service: "sqs-capture", Env: "prod"})
	got := arrive(m.Consumer(account+"orders"), noon(), time.Minute).Pathway
	want := Pathway{hash: 15292937815275346000, start: noon().Add(-time.Minute).UnixNano(), edgeStart: noon().UnixNano()}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if wait := m.Waits(); wait != (Waits{}) {
		t.Errorf("recorded %+v", wait)
	}
}

func TestEdgeOfAFIFOQueueWithDefaultOptions(t *testing.T) {
	got := New(Options{}).Consumer(account + "orders.fifo").edge
	want := newEdge("source-sqs", "", "direction:in", "topic:orders.fifo", "type:sqs")
	if got.node != want.node || !slices.Equal(got.tags, want.tags) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestImplausibleSentTimesAreIgnored(t *testing.T) {
	const day = 24 * time.Hour
	c := New(Options{}).Consumer(account + "orders")
	for sentAt, wait := range map[time.Time]time.Duration{
		noon().Add(-14 * day):      14 * day,
		noon().Add(-16 * day):      0,
		noon().Add(time.Second):    0,
		noon().AddDate(1000, 0, 0): 0,
		time.UnixMilli(0):          0,
		{}:                         0,
	} {
		got := c.Arrive(&document.Message{SentAt: sentAt}, noon())
		if got.edgeLatency() != wait.Seconds() || got.Pathway.start != noon().Add(-wait).UnixNano() {
			t.Errorf("sent at %v: got %+v, want a wait of %v", sentAt, got, wait)
		}
	}
}

func TestWaitByQueueAndOverAll(t *testing.T) {
	m := New(Options{})
	quick, slow := m.Consumer(account+"quick"), m.Consumer(account+"slow")
	for i := range 1001 {
		// Spread over more buckets than are kept.
		quick.Record([]Checkpoint{arrive(quick, noon().Add(time.Duration(i)*time.Second), time.Duration(i)*time.Millisecond)})
	}
	slow.Record(slices.Repeat([]Checkpoint{arrive(slow, noon(), time.Hour)}, 200))
	for _, c := range []struct{ got, want Waits }{
		{quick.Waits(), Waits{1001, 500.5, 500 * time.Millisecond, 990 * time.Millisecond}},
		{m.Consumer(account + "slow").Waits(), Waits{200, 720_000, time.Hour, time.Hour}},
		{m.Consumer(account + "idle").Waits(), Waits{}},
		{m.Waits(), Waits{1201, 720_500.5, 600 * time.Millisecond, time.Hour}},
	} {
		if c.got.Count != c.want.Count || math.Abs(c.got.SumSeconds-c.want.SumSeconds) > c.want.SumSeconds/100 || !near(c.got.P50, c.want.P50) || !near(c.got.P99, c.want.P99) {
			t.Errorf("got %+v, want %+v", c.got, c.want)
		}
	}
}

func TestConcurrentRecordsAreEachCountedOnce(t *testing.T) {
	m := exporting()
	var writers sync.WaitGroup
	for _, queue := range []string{"a", "a", "b", "b"} {
		writers.Go(func() {
			c := m.Consumer(account + queue)
			for range 500 {
				c.Record(slices.Repeat([]Checkpoint{arrive(c, noon(), time.Second)}, 10))
				m.Waits()
			}
		})
	}
	writers.Wait()
	if waits, points := m.Waits().Count, held(&m.buckets); waits != 20_000 || points != 20_000 {
		t.Errorf("counted %d waits and %d checkpoints, want 20000", waits, points)
	}
}
