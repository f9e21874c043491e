package status

import (
	"testing"
	"time"

	"source-sqs/capture"
)

func withQueues(s Snapshot, stats ...capture.QueueStats) Snapshot {
	s.Started, s.Queues = true, FromStats(stats).Queues
	return s
}

func TestProgressFollowsQueuesThatComeAndGo(t *testing.T) {
	a := capture.QueueStats{URL: "a", Backlog: 500, Received: 400, Committed: 400}
	b := capture.QueueStats{URL: "b", Backlog: 90, Received: 10, Committed: 10}
	p, drain, now := new(Progress), Snapshot{Drain: true}, time.Now()
	p.Line(withQueues(drain, a), now)
	p.Line(withQueues(drain, a, b), now.Add(time.Second))
	b.Received, b.Committed, b.Backlog = 50, 50, 50
	got := p.Line(withQueues(drain, b), now.Add(2*time.Second))
	if want := "[==========          ]  50%  50 captured, 40/s, 50 waiting"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgress(t *testing.T) {
	// A second apart. SQS's estimate is stale in the third, and new messages have come by the fourth.
	began := time.Now()
	first, later := capture.Reading{At: began, Visible: 1000}, capture.Reading{At: began.Add(3 * time.Second), Visible: 1500, Deleted: 500}
	seconds := []capture.QueueStats{
		{Unread: true},
		{Reading: first, Received: 300, Committed: 250, Deleted: 200, Held: 100, Uncommitted: 50},
		{Reading: first, Received: 500, Committed: 500, Deleted: 500},
		{Reading: later, Received: 500, Committed: 500, Deleted: 500},
	}
	for name, test := range map[string]struct {
		run  Snapshot
		want []string
	}{
		"endless": {Snapshot{}, []string{
			"0 captured, 0/s, backlog unknown",
			"250 captured, 250/s, 750 waiting",
		}},
		"drain": {Snapshot{Drain: true}, []string{
			"[                    ]   0%  0 captured, 0/s, backlog unknown",
			"[=====               ]  25%  250 captured, 250/s, 750 waiting",
			"[==========          ]  50%  500 captured, 250/s, 500 waiting, drains in 2s",
			"[=====               ]  25%  500 captured, 0/s, 1500 waiting",
		}},
		"limit": {Snapshot{MaxMessages: 5000}, []string{
			"[                    ]   0%  0 captured, 0/s, backlog unknown",
			"[=                   ]   5%  250 captured, 250/s, 750 waiting",
		}},
		"a limit short of the drain": {Snapshot{Drain: true, MaxMessages: 500}, []string{
			"[                    ]   0%  0 captured, 0/s, backlog unknown",
			"[==========          ]  50%  250 captured, 250/s, 750 waiting",
			"[====================] 100%  500 captured, 250/s, 500 waiting, drains in 2s",
		}},
	} {
		p := new(Progress)
		for i, want := range test.want {
			if got := p.Line(withQueues(test.run, seconds[i]), began.Add(time.Duration(i)*time.Second)); got != want {
				t.Errorf("%s, second %d:\n got %s\nwant %s", name, i, got, want)
			}
		}
	}
}

func TestProgressWithMismatches(t *testing.T) {
	reading := capture.Reading{At: time.Now(), Visible: 50}
	for want, test := range map[string]struct {
		drain bool
		stats capture.QueueStats
	}{
		"[====================] 100%  10 captured, 0/s, 0 waiting":         {true, capture.QueueStats{Reading: reading, Received: 50, Committed: 10, Deleted: 50}},
		"[====================] 100%  10 captured, 0/s, 40 waiting, stuck": {true, capture.QueueStats{Reading: reading, Received: 50, Committed: 10, Deleted: 10, Left: 40}},
		"10 captured, 0/s, 40 waiting, stuck":                              {false, capture.QueueStats{Received: 50, Committed: 10, Deleted: 10, Unmatched: 40}},
	} {
		if got := new(Progress).Line(withQueues(Snapshot{Drain: test.drain}, test.stats), time.Now()); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestProgressShowsWhatWasNotStored(t *testing.T) {
	s, now := withQueues(Snapshot{}, capture.QueueStats{Committed: 9, Stored: 5, Duplicates: 1, DeadLettered: 3}), time.Now()
	if got, want := (&Progress{at: now}).Line(s, now.Add(time.Second)), "9 captured, 9/s, 1 duplicate, 3 dead-lettered, 0 waiting"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
