package cli

import (
	"time"

	"source-sqs/internal/status"
)

// summarizeRun logs the line that ends a capture.
func (a *app) summarizeRun(run status.Run, elapsed time.Duration) {
	run.Snapshot().LogSummary(a.log, elapsed)
}

func rounded(d time.Duration) time.Duration { return status.Rounded(d) }
