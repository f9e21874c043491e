package capture

import (
	"runtime/debug"

	"source-sqs/internal/bounds"
)

const (
	// maxHeld is the window of messages between receive and delete. SQS allows a queue about 120,000.
	maxHeld = 110_000

	// maxResponseBytes bounds the responses being worked on. Each is in memory twice,
	// as sent and unescaped, and the collector needs as much again.
	maxResponseBytes = 64 << 20
)

// Calls under way at once, over all queues. At 100 ms a round trip, 512 move 51,000 messages a second.
const (
	maxExtraPollers    = 512
	maxDeleteCalls     = 512
	maxVisibilityCalls = 256
)

// limitsFor lets the simulation's sink narrow the limits, so that a small backlog
// reaches them. The type is internal, so no sink outside this module can.
func limitsFor(sink Sink) bounds.Capture {
	if narrow, ok := sink.(interface{ Limits() bounds.Capture }); ok {
		return narrow.Limits()
	}
	return bounds.Capture{
		Held:          maxHeld,
		ExtraPollers:  maxExtraPollers,
		ResponseBytes: max(1<<20, min(maxResponseBytes, debug.SetMemoryLimit(-1)/8)),
	}
}
