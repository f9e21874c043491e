package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// checkRoutes returns an error for a queue that no sink takes. It logs and returns a warning for each pattern
// that can match no queue, which is often the cause.
func (p *Pipeline) checkRoutes(targets []destinations.Target, bindings []spec.Binding) (warnings []string, err error) {
	warnings = p.warn("", unmatchedPatterns(targets, bindings))
	for _, b := range bindings {
		if len(targets) > 0 && !slices.ContainsFunc(targets, func(t destinations.Target) bool { return t.MayTake(b) }) {
			return warnings, fmt.Errorf("no sink takes the queue %s: add it to a sink's queues, or leave it out of the capture", b.QueueName())
		}
	}
	return warnings, nil
}

func unmatchedPatterns(targets []destinations.Target, bindings []spec.Binding) (warnings []string) {
	if len(bindings) == 0 {
		return nil
	}
	var names, prefixes []string
	for _, b := range bindings {
		if isPrefix(b) {
			prefixes = append(prefixes, b.QueuePrefix)
		} else {
			names = append(names, b.QueueName())
		}
	}
	slices.Sort(names)
	for _, t := range targets {
		for _, pattern := range t.Config.Queues {
			if !stage.MatchesAny(pattern, names) && !slices.ContainsFunc(prefixes, func(prefix string) bool { return stage.MayMatchPrefix(pattern, prefix) }) {
				warnings = append(warnings, fmt.Sprintf("The sink %s has %s in its queues, which matches no queue of this capture", t.Name, pattern))
			}
		}
	}
	return warnings
}

func rejectionLimit(c config.Sink) int {
	return *cmp.Or(c.MaxConsecutiveRejections, new(reject.DefaultLimit))
}

// stageRejectionLimit is the limit for stages and routing, which is the most lenient of the sinks' limits.
func stageRejectionLimit(targets []destinations.Target) (limit int) {
	for _, t := range targets {
		if rejectionLimit(t.Config) == 0 {
			return 0
		}
		limit = max(limit, rejectionLimit(t.Config))
	}
	return limit
}

// sinkNoun is "sink", with the name if it is one of several.
func sinkNoun(t destinations.Target, sinks int) string {
	if sinks == 1 {
		return "sink"
	}
	return "sink " + t.Name
}
