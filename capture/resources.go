package capture

import "source-sqs/internal/sqs/capacity"

// limitsFor lets the simulation's sink narrow the limits, so that a small backlog
// reaches them. The type is internal, so no sink outside this module can.
func limitsFor(sink Sink) capacity.Limits {
	if narrow, ok := sink.(interface{ Limits() capacity.Limits }); ok {
		return narrow.Limits()
	}
	return capacity.Default()
}
