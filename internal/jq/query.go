package jq

import (
	"context"
	"strings"
)

// maxQueryResults bounds what a Query may give for one document.
const maxQueryResults = 10_000

// A Query is an expression whose results are wanted as they are. It is safe for concurrent use.
type Query struct {
	expression *expression
	large      semaphore
}

// CompileQuery returns an error that continues a sentence which starts with the option's name.
func CompileQuery(text string) (*Query, error) {
	e, err := compile("", text)
	if err != nil {
		return nil, err
	}
	query, _ := parse(strings.TrimPrefix(text, "\ufeff")) // as written, without the guards that compile has added
	e.fields = fieldsForValues(query)
	return &Query{expression: e, large: make(semaphore, 1)}, nil
}

// Results returns each result for a document as compact JSON. The document and the error are as in [Program.Apply].
func (q *Query) Results(ctx context.Context, document []byte) (results []string, err error) {
	b := &budget{Context: ctx, large: q.large, documentSize: len(document)}
	defer b.release()
	value, found, err := q.expression.first(b, document)
	for ; found; value, found, err = q.expression.next(b) {
		text, err := appendValue(nil, value, 0)
		if err != nil {
			return nil, err
		}
		if results = append(results, string(text)); len(results) > maxQueryResults {
			return nil, rejectf("the expression gives more than %d results", maxQueryResults)
		}
	}
	return results, err
}
