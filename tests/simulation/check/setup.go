package check

import "slices"

// A Setup is how every process was configured.
type Setup struct {
	InFlightLimit int // of each queue, which is also how far SQS looks for a free FIFO group; zero if it is never reached

	Queues         int
	Staged         []string // the queues whose bindings split or filter
	Isolated       bool     // a permanent error of one queue does not end a process
	Sinks          []Sink
	Flow           bool // the only sink is Flow's runtime
	DeadLetters    bool
	MaxRetries     *int
	RejectionLimit int // of the bindings' stages; zero is none

	Held, ExtraPollers, ResponseBytes int // the engine's limits
	Pools                             int // how many sets of queues have their own share of those limits
}

// A Sink is the configuration of one sink.
type Sink struct {
	Queues              []string // that feed it; none means all
	Dedupe, Table       bool
	Writers, FlushBytes int
}

// Takes reports whether a queue feeds the sink.
func (s Sink) Takes(queue string) bool { return len(s.Queues) == 0 || slices.Contains(s.Queues, queue) }
