package jq

import (
	"context"
	"strings"

	"source-sqs/internal/capacity"
)

// maxQueryResults bounds what a Query may give for one document.
const maxQueryResults = 10_000

// A Query is an expression whose results are wanted as they are. It is safe for concurrent use.
type Query struct {
	expression *expression
	limit      int // on the memory of a run
}

// CompileQuery returns an error that continues a sentence which starts with the option's name. Memory is as in [Source].
func CompileQuery(text string, memory capacity.Memory) (*Query, error) {
	e, err := compile("", text)
	if err != nil {
		return nil, err
	}
	query, _ := parse(strings.TrimPrefix(text, "\ufeff")) // as written, without the guards that compile has added
	e.fields = fieldsForValues(query)
	return &Query{expression: e, limit: limitOf(memory)}, nil
}

// NewPathCheck returns a check of the paths that the query reads.
func (q *Query) NewPathCheck() *PathCheck {
	return &PathCheck{unseen: addRequirements(nil, "", q.expression.trace, false)}
}

// Results returns each result for a document as compact JSON. The document and the error are as in [Program.Apply].
func (q *Query) Results(ctx context.Context, memory Memory, document []byte) (results []string, err error) {
	b := newBudget(ctx, q.limit, memory, document)
	defer b.release()
	value, found, err := q.expression.first(b, document)
	for size := 0; found; value, found, err = q.expression.next(b) {
		text, err := b.appendValue(nil, value, 0)
		if size += len(text); err == nil {
			err = b.checkResult(size)
		}
		if err != nil {
			return nil, err
		}
		if results = append(results, string(text)); len(results) > maxQueryResults {
			return nil, rejectf("the expression gives more than %d results", maxQueryResults)
		}
	}
	return results, err
}
