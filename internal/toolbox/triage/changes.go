package triage

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"source-sqs/internal/jsonwalk"
)

// These bound each list of FieldChanges, since the names of fields can be data.
const (
	maxChangedNames      = 20
	maxChangedNameLength = 100
)

// FieldChanges count the documents in which a transform adds, changes or removes each top-level field.
type FieldChanges struct {
	Added     map[string]int64 `json:"added"`
	Changed   map[string]int64 `json:"changed"`
	Removed   map[string]int64 `json:"removed"`
	Truncated bool             `json:"truncated,omitempty"` // there were more names than a list holds
}

func newFieldChanges() *FieldChanges {
	return &FieldChanges{Added: map[string]int64{}, Changed: map[string]int64{}, Removed: map[string]int64{}}
}

// compare counts the differences of two documents, outside _meta. A nil FieldChanges counts nothing.
func (c *FieldChanges) compare(before, after []byte) {
	if c == nil {
		return
	}
	old, now := fieldsOf(before), fieldsOf(after)
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if was, had := old[name]; !had {
			c.count(c.Added, name, 1)
		} else if !sameValue(was, now[name]) {
			c.count(c.Changed, name, 1)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if now[name] == nil {
			c.count(c.Removed, name, 1)
		}
	}
}

func (c *FieldChanges) add(more *FieldChanges) {
	if c == nil {
		return
	}
	c.Truncated = c.Truncated || more.Truncated
	for _, lists := range [][2]map[string]int64{{c.Added, more.Added}, {c.Changed, more.Changed}, {c.Removed, more.Removed}} {
		for _, name := range slices.Sorted(maps.Keys(lists[1])) {
			c.count(lists[0], name, lists[1][name])
		}
	}
}

func (c *FieldChanges) count(list map[string]int64, name string, documents int64) {
	if name = fmt.Sprintf("%.*s", maxChangedNameLength, name); list[name] > 0 || len(list) < maxChangedNames {
		list[name] += documents
	} else {
		c.Truncated = true
	}
}

func fieldsOf(document []byte) map[string][]byte {
	fields := map[string][]byte{}
	jsonwalk.Members(document, func(key, value []byte) { fields[string(jsonwalk.Unquote(key))] = value })
	delete(fields, "_meta")
	return fields
}

// sameValue ignores escapes and the order of members, which a transform does not always keep.
func sameValue(a, b []byte) bool {
	decode := func(text []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // a document is valid JSON
		return value
	}
	return bytes.Equal(a, b) || reflect.DeepEqual(decode(a), decode(b))
}
