package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// checkRoutes returns an error for a queue that no sink takes. It logs and returns a warning
// for each pattern that matches no queue, unless more queues may be found later.
func (p *Pipeline) checkRoutes(targets []destinations.Target, bindings []spec.Binding) (warnings []string, err error) {
	for _, b := range bindings {
		if len(targets) > 0 && !slices.ContainsFunc(targets, func(t destinations.Target) bool { return t.MayTake(b) }) {
			return nil, fmt.Errorf("no sink takes the queue %s: add it to a sink's queues, or leave it out of the capture", b.QueueName())
		}
	}
	if len(bindings) == 0 || slices.ContainsFunc(bindings, isPrefix) {
		return nil, nil
	}
	names := make([]string, len(bindings))
	for i, b := range bindings {
		names[i] = b.QueueName()
	}
	slices.Sort(names)
	for _, t := range targets {
		for _, pattern := range t.Config.Queues {
			if !matchesAny(pattern, names) {
				warnings = append(warnings, fmt.Sprintf("The sink %s has %s in its queues, which matches no queue of this capture", t.Name, pattern))
			}
		}
	}
	return p.warn("", warnings), nil
}

func matchesAny(pattern string, sortedNames []string) bool {
	if strings.Contains(pattern, "*") {
		return slices.ContainsFunc(sortedNames, stage.NewQueueMatcher([]string{pattern}).Matches)
	}
	_, found := slices.BinarySearch(sortedNames, pattern)
	return found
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
