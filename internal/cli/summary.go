package cli

import (
	"fmt"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/capture"
	"source-sqs/dsm"
)

// summarize logs the line that ends a capture.
func (a *app) summarize(queues []capture.QueueStats, streams *dsm.Monitor, elapsed time.Duration) {
	var committed, deleted int64
	for _, q := range queues {
		committed += q.Committed
		deleted += q.Deleted
	}
	line := fmt.Sprintf("Captured %s and deleted %d in %s", count(committed, "message"), deleted, rounded(elapsed))
	figures := logrus.Fields{"captured": committed, "deleted": deleted, "seconds": elapsed.Seconds()}
	if wait := streams.Wait(); wait.Count > 0 {
		line += fmt.Sprintf("; wait in queue p50 %s, p99 %s", rounded(wait.P50), rounded(wait.P99))
		figures["waitP50Seconds"], figures["waitP99Seconds"] = wait.P50.Seconds(), wait.P99.Seconds()
	}
	if dropped := streams.Dropped(); dropped > 0 {
		line += "; " + count(dropped, "Data Streams checkpoint") + " dropped"
		figures["checkpointsDropped"] = dropped
	}
	if !a.json {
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
