package capture

import "source-sqs/internal/bounds"

// limitsFor lets the simulation's sink narrow the limits, so that a small backlog
// reaches them. The type is internal, so no sink outside this module can.
func limitsFor(sink Sink) bounds.Capture {
	if narrow, ok := sink.(interface{ Limits() bounds.Capture }); ok {
		return narrow.Limits()
	}
	return bounds.Default()
}
