package cli

import (
	"fmt"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/logging"
	"source-sqs/internal/metrics"
)

// summarizeRun logs the line that ends a capture.
func (a *app) summarizeRun(run metrics.Run, elapsed time.Duration) {
	var committed, deleted, deadLettered, declined, mismatched, left, blocked int64
	for _, q := range run.Engine.Stats() {
		committed += q.Committed
		deleted += q.Deleted
		deadLettered += run.DeadLettered(q.URL)
		declined += q.Declined
		mismatched += q.Mismatched
		left += q.Left
		blocked += int64(q.BlockedGroups)
	}
	if declined > 0 && run.DeadLetters == nil {
		a.log.Warn("What the sink rejects stays in its queue, and holds up its FIFO group: mend the sink, or add --dlq to set it aside")
	}
	line := fmt.Sprintf("Captured %s and deleted %d in %s", count(committed, "message"), deleted, rounded(elapsed))
	figures := logrus.Fields{"captured": committed, "deleted": deleted, "seconds": elapsed.Seconds()}
	if deadLettered > 0 {
		line += fmt.Sprintf("; %d of them dead-lettered", deadLettered)
		figures["deadLettered"] = deadLettered
	}
	if mismatched > 0 {
		line += "; no routing key matched " + count(mismatched, "time")
		figures["mismatched"] = mismatched
	}
	if blocked > 0 {
		line += ", which blocks " + count(blocked, "FIFO group")
		figures["blockedGroups"] = blocked
	}
	switch {
	case left > 0:
		line += fmt.Sprintf("; %d left in the queue", left)
		figures["left"] = left
	case declined > 0 && !run.Drain: // only a drain tells one declined message from another
		line += "; a message was left in the queue " + count(declined, "time")
		figures["declined"] = declined
	}
	if wait := run.Streams.Waits(); wait.Count > 0 {
		line += fmt.Sprintf("; wait in queue p50 %s, p99 %s", rounded(wait.P50), rounded(wait.P99))
		figures["waitP50Seconds"], figures["waitP99Seconds"] = wait.P50.Seconds(), wait.P99.Seconds()
	}
	if dropped := run.Streams.Dropped(); dropped > 0 {
		line += "; " + count(dropped, "Data Streams checkpoint") + " dropped"
		figures["checkpointsDropped"] = dropped
	}
	if !logging.IsJSON(a.log) {
		figures = nil // the line already says them
	}
	a.log.WithFields(figures).Info(line)
}

func rounded(d time.Duration) time.Duration {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond)
	case d < time.Minute:
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}
