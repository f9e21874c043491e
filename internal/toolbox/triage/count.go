package triage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"source-sqs/internal/jq"
)

// maxValueBytes bounds the distinct values that a Counter keeps.
const maxValueBytes = 32 << 20

// A Counter counts documents by the results of a jq expression.
type Counter struct {
	query  *jq.Query
	paths  *jq.PathCheck
	counts map[string]int64 // by the value's JSON
	bytes  int
}

// A Count says how often the expression gave one value.
type Count struct {
	Value json.RawMessage `json:"value"`
	Count int64           `json:"count"`
}

// NewCounter returns an error that continues a sentence which starts with the flag's name.
func NewCounter(expression string) (*Counter, error) {
	query, err := jq.CompileQuery(expression, 0)
	if err != nil {
		return nil, err
	}
	return &Counter{query: query, paths: query.NewPathCheck(), counts: map[string]int64{}}, nil
}

// Add counts each of the expression's results for a document, and reports whether there were any.
// A [*reject.Error] concerns only that document, which is then not counted at all.
func (c *Counter) Add(ctx context.Context, doc []byte) (counted bool, err error) {
	const entryOverhead = 64
	values, err := c.query.Results(ctx, jq.Memory{}, doc)
	if err != nil {
		return false, err
	}
	for _, value := range values {
		if c.counts[value]++; c.counts[value] == 1 {
			c.bytes += len(value) + entryOverhead
		}
	}
	if c.onlyNull() {
		c.paths.Observe(doc)
	}
	if c.bytes > maxValueBytes {
		return false, fmt.Errorf("--count-by gives more than %d MiB of different values: count by something that more documents share", maxValueBytes>>20)
	}
	return len(values) > 0, nil
}

func (c *Counter) onlyNull() bool { return len(c.counts) == 1 && c.counts["null"] > 0 }

// CheckPaths returns an error if every value was null, and a path looks like a mistake for one that a document had.
func (c *Counter) CheckPaths() error {
	if missing, found := c.paths.Missing(); found && missing.Nearest != "" && c.onlyNull() {
		return fmt.Errorf("--count-by reads %s, which no document has had: did you mean %s?", missing.Path, missing.Nearest)
	}
	return nil
}

// Counts returns the counts, largest first.
func (c *Counter) Counts() []Count {
	counts := make([]Count, 0, len(c.counts))
	for value, n := range c.counts {
		counts = append(counts, Count{json.RawMessage(value), n})
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(cmp.Compare(b.Count, a.Count), slices.Compare(a.Value, b.Value)) })
	return counts
}
