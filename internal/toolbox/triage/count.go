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
	query, err := jq.CompileQuery(expression, nil)
	return &Counter{query: query, counts: map[string]int64{}}, err
}

// Add counts each of the expression's results for a document, and reports whether there were any.
// A [*reject.Error] concerns only that document, which is then not counted at all.
func (c *Counter) Add(ctx context.Context, doc []byte) (counted bool, err error) {
	const entryOverhead = 64
	values, err := c.query.Results(ctx, doc)
	if err != nil {
		return false, err
	}
	for _, value := range values {
		if c.counts[value]++; c.counts[value] == 1 {
			c.bytes += len(value) + entryOverhead
		}
	}
	if c.bytes > maxValueBytes {
		return false, fmt.Errorf("--count-by gives more than %d MiB of different values: count by something that more documents share", maxValueBytes>>20)
	}
	return len(values) > 0, nil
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
