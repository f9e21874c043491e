package status

import (
	"testing"
	"time"

	"source-sqs/capture"
)

// reportAfter samples a queue for some minutes, and reports on it at the end.
func reportAfter(minutes int, at func(seconds int64) capture.QueueStats) (Report, *history) {
	var h history
	var s Snapshot
	start, now := time.Unix(1e9, 0), time.Time{}
	for elapsed := time.Duration(0); elapsed <= time.Duration(minutes)*time.Minute; elapsed += observeInterval {
		s, now = FromStats([]capture.QueueStats{at(int64(elapsed.Seconds()))}), start.Add(elapsed)
		q := &s.Queues[0]
		q.Deleted, q.Reading = q.Committed, capture.Reading{At: now, Visible: q.Backlog, Deleted: q.Committed}
		h.observe(s, now)
	}
	return newReport(s, &h, now), &h
}

func TestTheHistoryIsBounded(t *testing.T) {
	r, h := reportAfter(20, func(s int64) capture.QueueStats { return capture.QueueStats{Name: "orders", Committed: 150 * s} })
	if n := len(h.after(0)); n != int(historyLength/sampleInterval) || r.Totals.Rate != 150 {
		t.Errorf("%d samples are kept, and the rate is %g", n, r.Totals.Rate)
	}
}

func TestWhatCountsAsAWarning(t *testing.T) {
	for want, at := range map[string]func(int64) capture.QueueStats{
		"The queue orders is falling behind.": func(s int64) capture.QueueStats {
			return capture.QueueStats{Name: "orders", Committed: 10 * s, Backlog: 50 * s}
		},
		"Capturing messages at 1,000 a second, with 120 waiting.": func(s int64) capture.QueueStats {
			return capture.QueueStats{Name: "orders", Committed: 1000 * s, Backlog: s}
		},
		"The queue orders had rejections in the last minute.": func(s int64) capture.QueueStats {
			return capture.QueueStats{Name: "orders", Declined: s / 90}
		},
		"No messages are waiting.": func(s int64) capture.QueueStats {
			return capture.QueueStats{Name: "orders", Declined: min(s, 10)}
		},
	} {
		if r, _ := reportAfter(2, at); r.Summary != want {
			t.Errorf("got %q, want %q", r.Summary, want)
		}
	}
}
