package jq

import (
	"context"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"
)

// IsConstant reports whether a valid expression reads nothing of the document, as a field's name in quotes does.
func IsConstant(expression string) bool {
	query, err := parse(strings.TrimPrefix(expression, "\ufeff"))
	return expression != "" && err == nil && isConstant(query)
}

func isConstant(query *gojq.Query) bool {
	fields := fieldsForValues(query)
	return fields != nil && len(fields) == 0
}

// checkConstant refuses a constant expression where it can only be a mistake. Whether a key may be one depends on the sink.
func checkConstant(stage string, e *expression, hasText bool) error {
	example := map[string]string{"version": ".seq", "deleteWhen": `.op == "d"`}[stage]
	if stage == "filter" && (hasText || !e.givesBoolean()) { // "kind" == "order" is a boolean, but has a field's name in quotes
		example = `.kind == "order"`
	}
	if example == "" {
		return nil
	}
	return fmt.Errorf("is a constant, so it is the same for every document: read a field, as in %s", example)
}

// hasText reports whether a query has a string, and no clock to compare that with.
func hasText(query *gojq.Query) (found bool) {
	visit(query, func(*gojq.String) { found = true })
	visit(query, func(f *gojq.Func) { found = found && f.Name != "now" })
	return found
}

// givesBoolean reports whether the first result of a constant expression, if it has one, is true or false.
func (e *expression) givesBoolean() bool {
	document := []byte(`{"_meta":{}}`)
	b := newBudget(context.Background(), limitOf(0), Memory{}, document)
	defer b.release()
	value, found, _ := e.first(b, document) // each document would report an error
	_, isBoolean := value.(bool)
	return isBoolean || !found
}
