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
	for elapsed := time.Duration(0); elapsed <= time.Duration(minutes)*time.Minute; elapsed += sampleInterval {
		s, now = FromStats([]capture.QueueStats{at(int64(elapsed.Seconds()))}), start.Add(elapsed)
		h.add(s, now)
	}
	return newReport(s, &h, now), &h
}

func TestADrainingQueueIsHealthyAndHasATimeToDrain(t *testing.T) {
	r, h := reportAfter(20, func(s int64) capture.QueueStats {
		return capture.QueueStats{Name: "orders", Committed: 150 * s, Backlog: 180_000 - 100*s}
	})
	if got := r.Totals.SecondsToDrain; r.State != Healthy || r.Totals.Rate != 150 || got == nil || *got < 600 || *got > 601 {
		t.Errorf("got %+v", r)
	}
	if n := len(h.after(0)); n != int(historyLength/sampleInterval) {
		t.Errorf("%d samples are kept", n)
	}
}

func TestWhatCountsAsAWarning(t *testing.T) {
	for want, at := range map[string]func(int64) capture.QueueStats{
		"The queue orders is falling behind.": func(s int64) capture.QueueStats {
			return capture.QueueStats{Name: "orders", Committed: 10 * s, Backlog: 50 * s}
		},
		"Capturing messages at 1000 a second, with a backlog of 120.": func(s int64) capture.QueueStats {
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
