package cli

import (
	"fmt"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/queueurl"
	"source-sqs/internal/status"
)

// summarizeRun logs the line that ends a capture.
func (a *app) summarizeRun(run status.Run, elapsed time.Duration) {
	var committed, deleted, deadLettered, declined, mismatched, left, blocked, abandoned int64
	var fifoDeclined bool
	for _, q := range run.Engine.Stats() {
		committed += q.Committed
		deleted += q.Deleted
		deadLettered += run.DeadLettered(q.URL)
		declined += q.Declined
		mismatched += q.Mismatched
		left += q.Left
		abandoned += q.DeletesAbandoned
		fifoDeclined = fifoDeclined || q.Declined > 0 && queueurl.IsFIFO(q.URL)
		blocked += int64(q.BlockedGroups)
	}
	if declined > 0 && run.DeadLetters == nil {
		effect := "stays in its queue"
		if fifoDeclined {
			effect += ", and blocks its FIFO group"
		}
		a.log.Warnf("What the sink rejects %s: fix the sink, or add --dlq to set it aside", effect)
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
		line += "; " + count(blocked, "FIFO group") + " blocked"
		figures["blockedGroups"] = blocked
	}
	if abandoned > 0 {
		line += "; gave up on " + count(abandoned, "delete")
		figures["deletesAbandoned"] = abandoned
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
