// Package metrics serves a capture's figures to Prometheus, and answers liveness
// and readiness probes. It reads figures when asked, and adds nothing to a message's path.
package status

import (
	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sink"
)

// A Run is the parts of a capture that have figures to give.
type Run struct {
	Engine   *capture.Engine
	Streams  *dsm.Monitor
	Pipeline string
	// Stopping is closed when the engine is told to stop: it is Done of the engine's context.
	Stopping <-chan struct{}

	Drain       bool
	MaxMessages int // zero is no limit

	Sink        *sink.Sink  // nil when documents go to stdout
	DeadLetters *dlq.Writer // nil without a dead-letter queue
}

// DeadLettered counts the documents of a queue that became dead letters.
func (r *Run) DeadLettered(queueURL string) int64 {
	if r.Sink == nil {
		return 0
	}
	return r.Sink.DeadLettered(queueURL)
}

// SinkTrouble returns the failure of the latest write, if it failed.
func (r *Run) SinkTrouble() error {
	if r.Sink == nil {
		return nil
	}
	return r.Sink.Trouble()
}

func (r *Run) stopping() bool {
	select {
	case <-r.Stopping:
		return true
	default:
		return false
	}
}
