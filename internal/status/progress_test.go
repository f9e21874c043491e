package status

import (
	"testing"
	"time"

	"source-sqs/capture"
)

func withQueues(s Snapshot, stats ...capture.QueueStats) Snapshot {
	s.Queues = FromStats(stats).Queues
	return s
}

func TestProgressFollowsQueuesThatComeAndGo(t *testing.T) {
	a := capture.QueueStats{URL: "a", Backlog: 500, Received: 400, Committed: 400}
	b := capture.QueueStats{URL: "b", Backlog: 100, Received: 10, Committed: 10}
	p, drain, now := new(Progress), Snapshot{Drain: true}, time.Now()
	p.Line(withQueues(drain, a), now)
	p.Line(withQueues(drain, a, b), now.Add(time.Second))
	b.Received, b.Committed = 50, 50
	got := p.Line(withQueues(drain, b), now.Add(2*time.Second))
	if want := "[==========          ]  50%  50 captured, 40/s, backlog 50"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgress(t *testing.T) {
	// A second apart. SQS's estimate is stale in the second, and new messages have come by the third.
	seconds := []capture.QueueStats{
		{},
		{Backlog: 1000, Received: 300, Committed: 250, Deleted: 200, Held: 100, Uncommitted: 50},
		{Backlog: 1000, Received: 500, Committed: 500, Deleted: 500},
		{Backlog: 1500, Received: 500, Committed: 500, Deleted: 500},
	}
	for name, test := range map[string]struct {
		run  Snapshot
		want []string
	}{
		"endless": {Snapshot{}, []string{
			"0 captured, 0/s, backlog 0",
			"250 captured, 250/s, backlog 1000",
		}},
		"drain": {Snapshot{Drain: true}, []string{
			"[                    ]   0%  0 captured, 0/s, backlog 0",
			"[=====               ]  25%  250 captured, 250/s, backlog 700",
			"[==========          ]  50%  500 captured, 250/s, backlog 500",
			"[=====               ]  25%  500 captured, 0/s, backlog 1500",
		}},
		"limit": {Snapshot{MaxMessages: 5000}, []string{
			"[                    ]   0%  0 captured, 0/s, backlog 0",
			"[=                   ]   5%  250 captured, 250/s, backlog 1000",
		}},
		"a limit short of the drain": {Snapshot{Drain: true, MaxMessages: 500}, []string{
			"[                    ]   0%  0 captured, 0/s, backlog 0",
			"[==========          ]  50%  250 captured, 250/s, backlog 700",
			"[====================] 100%  500 captured, 250/s, backlog 500",
		}},
	} {
		p, began := new(Progress), time.Now()
		for i, want := range test.want {
			if got := p.Line(withQueues(test.run, seconds[i]), began.Add(time.Duration(i)*time.Second)); got != want {
				t.Errorf("%s, second %d:\n got %s\nwant %s", name, i, got, want)
			}
		}
	}
}

func TestProgressWithMismatches(t *testing.T) {
	for want, test := range map[string]struct {
		drain bool
		stats capture.QueueStats
	}{
		"[====================] 100%  10 captured, 0/s, backlog 0":  {true, capture.QueueStats{Backlog: 50, Received: 50, Committed: 10, Deleted: 50}},
		"[====================] 100%  10 captured, 0/s, backlog 40": {true, capture.QueueStats{Backlog: 50, Received: 50, Committed: 10, Deleted: 10, Left: 40}},
		"10 captured, 0/s, backlog 40":                              {false, capture.QueueStats{Received: 50, Committed: 10, Deleted: 10, Unmatched: 40}},
	} {
		if got := new(Progress).Line(withQueues(Snapshot{Drain: test.drain}, test.stats), time.Now()); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestProgressShowsWhatWasNotStored(t *testing.T) {
	s, now := withQueues(Snapshot{}, capture.QueueStats{Committed: 9, Stored: 5, Duplicates: 1, DeadLettered: 3}), time.Now()
	if got, want := (&Progress{at: now}).Line(s, now.Add(time.Second)), "9 captured, 9/s, 1 duplicate, 3 dead-lettered, backlog 0"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
