package jq

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"source-sqs/internal/reject"
)

// A marker is all digits, so that it outlasts conversions of case and type.
const markerFormat = "7391%06d8264"

var markerPattern = regexp.MustCompile(`7391\d{6}8264`)

// chosen returns the paths that the transform hides among those with one of the names. For something like
// with_entries(select(.key | test("card"))), it adds each name to the document and sees whether the value comes through.
func (c *leakCheck) chosen(b *budget, document []byte, names []string) (hidden []path, err error) {
	const maxRuns = 64
	names = slices.DeleteFunc(names, func(name string) bool { return name == metaName })
	for _, choice := range c.choices {
		pending := [][]string{names}
		for runs := 0; len(pending) > 0 && len(names) > 0; runs, pending = runs+1, pending[1:] {
			group := pending[0]
			var kept []string
			if runs < maxRuns {
				kept, err = c.probe(b, document, choice, group)
			}
			if _, failed := errors.AsType[*reject.Error](err); failed {
				// The transform cannot take a marker for one of these names.
				if err = nil; len(group) > 1 {
					pending = append(pending, group[:len(group)/2], group[len(group)/2:])
				}
				continue
			} else if err != nil {
				return nil, err
			}
			for i, name := range group {
				if _, isKept := slices.BinarySearch(kept, fmt.Sprintf(markerFormat, i)); !isKept {
					hidden = append(hidden, choice.with(step{name: name}))
				}
			}
		}
	}
	return hidden, nil
}

// probe gives each name a marker, and returns those that are in the result, sorted.
func (c *leakCheck) probe(b *budget, document []byte, at path, names []string) ([]string, error) {
	b.usage = usage{}
	if b.admit(document, nil); b.err != nil {
		return nil, b.err
	}
	value, _ := decode(string(document))
	root, _ := withMarkers(value, at, names).(map[string]any)
	marked, err := b.appendValue(nil, root, 0)
	if err != nil {
		return nil, err
	}
	result, found, err := c.transform.only(b, marked)
	if err != nil {
		return nil, err
	}
	object, _ := result.(map[string]any)
	if !found || object == nil {
		return nil, rejectf("the result is not a document")
	}
	text, err := b.appendDocument(nil, marked, object, c.transform.fields)
	markers := markerPattern.FindAllString(string(text), -1)
	slices.Sort(markers)
	return markers, err
}

func withMarkers(value any, at path, names []string) any {
	array, isArray := value.([]any)
	object, isObject := value.(map[string]any)
	switch {
	case len(at) > 0 && at[0].kind == stepBelow:
		return withMarkers(value, at[1:], names)
	case len(at) > 0 && at[0].kind == stepEach && !isObject, len(at) == 0 && isArray:
		var first any
		if len(array) > 0 {
			first = array[0]
		}
		return []any{withMarkers(first, at[min(1, len(at)):], names)}
	case !isObject:
		object = map[string]any{}
	}
	if len(at) > 0 {
		object[at[0].name] = withMarkers(object[at[0].name], at[1:], names)
		return object
	}
	for i, name := range names {
		object[name] = fmt.Sprintf(markerFormat, i)
	}
	return object
}
