package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"source-sqs/internal/schema"
	"source-sqs/internal/stage"
)

// maxQueueNames bounds the names that are remembered of the queues that are not chosen.
const maxQueueNames = 1000

// A queueChoice applies [Options.Queues], and finds the patterns that are mistyped.
type queueChoice struct {
	patterns []string
	matcher  stage.QueueMatcher
	seen     map[string]bool
}

func newQueueChoice(patterns []string) queueChoice {
	return queueChoice{patterns, stage.NewQueueMatcher(patterns), map[string]bool{}}
}

func (c queueChoice) takes(name string) bool {
	if len(c.patterns) == 0 {
		return true
	}
	taken := c.matcher.Matches(name)
	if taken || len(c.seen) < maxQueueNames {
		c.seen[name] = true
	}
	return taken
}

// check returns an error for a pattern that has matched none of the queues, if there were any.
func (c queueChoice) check() error {
	names := slices.Sorted(maps.Keys(c.seen))
	for _, pattern := range c.patterns {
		if len(names) > 0 && !stage.MatchesAny(pattern, names) {
			return fmt.Errorf("--queue %s matches none of the archive's queues, such as %.100q", pattern, cmp.Or(schema.Nearest(pattern, names), names[len(names)-1]))
		}
	}
	return nil
}
