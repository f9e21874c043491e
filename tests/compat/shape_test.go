package compat_test

import (
	"encoding/json"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

// decodeAll parses a series of JSON values, and keeps the digits of their numbers.
func decodeAll[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		var value T
		harness.Must(t, decoder.Decode(&value))
		values = append(values, value)
	}
	return values
}

// shapeOf returns "PATH TYPE" for every value in a series of JSON values, and for all that they contain.
func shapeOf(t *testing.T, root, text string) (shape []string) {
	t.Helper()
	var walk func(path string, value any)
	walk = func(path string, value any) {
		kind := "null"
		switch value := value.(type) {
		case map[string]any:
			kind = "object"
			for name, member := range value {
				walk(path+"."+name, member)
			}
		case []any:
			kind = "array"
			for _, element := range value {
				walk(path+"[]", element)
			}
		case string:
			kind = "string"
		case json.Number:
			kind = "number"
		case bool:
			kind = "boolean"
		}
		shape = append(shape, path+" "+kind)
	}
	for _, value := range decodeAll[any](t, text) {
		walk(root, value)
	}
	return shape
}
