package status

import (
	"source-sqs/capture"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sqs/queueurl"
)

// A Startup is a capture that has found its queues, and is waiting for its sink.
type Startup struct {
	QueueURLs   []string
	Pipeline    string
	DeadLetters bool        // whether there is a dead-letter queue
	SinkFailing func() bool // whether the latest check of the sink or the dead-letter queue failed
}

// collect reports each counter as zero, so that alerts on its increase have a starting point.
func (u *Startup) collect(s scrape) {
	queues := make([]capture.QueueStats, len(u.QueueURLs))
	for i, url := range u.QueueURLs {
		queues[i] = capture.QueueStats{URL: url, Name: queueurl.Name(url)}
	}
	for i, label := range queueLabels(queues) {
		collectMessages(s.forQueue(label), &queues[i], 0)
	}
	if u.DeadLetters {
		collectDeadLetters(s, u.Pipeline, dlq.Stats{})
	}
	collectProcess(s, u.SinkFailing(), 0)
}
