package s3event

import (
	"slices"

	"source-sqs/internal/jsonwalk"
)

// A value is valid JSON, or nil. Its methods return nothing if it has another type than they expect.
type value []byte

func (v value) get(name string) value { return jsonwalk.Field(v, name) }

// hasOnly reports whether every member has one of these names, and no name is repeated.
func (v value) hasOnly(names ...string) bool {
	only, seen := true, make([]bool, len(names))
	jsonwalk.Members(v, func(key, _ []byte) {
		if i := slices.Index(names, string(jsonwalk.Unquote(key))); i < 0 || seen[i] {
			only = false
		} else {
			seen[i] = true
		}
	})
	return only
}

func (v value) text() string {
	if text, ok := jsonwalk.String(v); ok {
		return string(text)
	}
	return ""
}

func (v value) elements() (elements []value) {
	for element := range jsonwalk.Elements(v) {
		elements = append(elements, value(element))
	}
	return elements
}
