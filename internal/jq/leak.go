package jq

import (
	"bytes"
	"slices"
	"strings"

	"source-sqs/internal/fieldname"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/reject"
)

const (
	bodyName    = "body"
	messageName = "Message" // of an SNS envelope
)

// A leakCheck rejects a result that still has a field which the transform hides, because the field
// had been moved before the transform ran: to _meta.parent, to _meta.bodyMeta, or into the text of body
// or of an SNS envelope's Message.
type leakCheck struct {
	transform *expression
	isSink    bool
	hidden    []path
	replaced  []path // hidden only if the document has them
	choices   []path // to objects whose hidden fields only a run shows
	// Where _meta.parent has the siblings of a split array, besides its top level.
	siblings []path
}

// newLeakCheck returns nil if the transform hides nothing.
func newLeakCheck(transform *expression, source Source) *leakCheck {
	c := &leakCheck{transform: transform, isSink: source.KeepStamps}
	edits := transform.trace.edits
	for _, e := range edits {
		switch {
		case e.effect == chooses:
			c.choices = append(c.choices, e.path)
		case e.effect == keeps || !e.path.hasField() || isRenamed(e.path, edits):
		case e.effect == hides:
			c.hidden = append(c.hidden, e.path)
		default:
			c.replaced = append(c.replaced, e.path)
		}
	}
	if len(c.hidden)+len(c.replaced)+len(c.choices) == 0 {
		return nil
	}
	if c.isSink {
		c.siblings = []path{{{kind: stepBelow}}} // a sink does not know the binding's split
	} else {
		c.siblings = levelsOf(source.Split)
	}
	return c
}

// levelsOf returns the path in _meta.parent of each object that a split passes through. No array is left there.
func levelsOf(split string) (levels []path) {
	steps, _ := jsonwalk.ParsePath(strings.TrimSuffix(split, fieldname.ExactMark))
	var level path
	for _, s := range steps {
		if s.Kind == jsonwalk.ByKey {
			level = level.with(step{name: s.Key})
			levels = append(levels, level)
		}
	}
	return levels
}

// isRenamed reports whether a value is copied to a place where it stays.
func isRenamed(p path, edits []edit) bool {
	return slices.ContainsFunc(edits, func(to edit) bool {
		return to.effect == copies && slices.Equal(to.source, p) &&
			!slices.ContainsFunc(edits, func(e edit) bool { return e.effect == hides && (e.path.covers(to.path) || to.path.covers(e.path)) })
	})
}

// moved holds the JSON of the places to which fields are moved. Each may be nil.
type moved struct {
	parent, bodyMeta, body, message []byte
	hasOtherFields, hasTopic        bool
}

func movedIn(document []byte) (m moved) {
	jsonwalk.Members(document, func(key, value []byte) {
		switch name, isText := string(key[1:len(key)-1]), value[0] == '"'; {
		case name == bodyName && isText:
			m.body = value
		case name == messageName && isText:
			m.message, m.hasOtherFields = value, true
		case name == metaName:
			m.parent, m.bodyMeta = jsonwalk.Member(value, `"parent"`), jsonwalk.Member(value, `"bodyMeta"`)
		default:
			m.hasOtherFields, m.hasTopic = true, m.hasTopic || name == "TopicArn"
		}
	})
	return m
}

func (m moved) isEnvelope() bool { return m.hasTopic && m.message != nil }

// hasUnparsedBody tells the text of a message from an object's own field named body.
// Before a sink, the binding's transform may have added fields beside that text.
func (c *leakCheck) hasUnparsedBody(m moved) bool {
	if m.body == nil || !m.hasOtherFields {
		return m.body != nil
	}
	return c.isSink && bytes.IndexAny(bytes.TrimSpace(jsonwalk.Unquote(m.body)), `{["`) == 0
}

// mayLeak rules out most results without parsing them.
func (c *leakCheck) mayLeak(result []byte) bool {
	if !bytes.Contains(result, []byte(`"body`)) && !bytes.Contains(result, []byte(`"parent":`)) && !bytes.Contains(result, []byte(`"Message":`)) {
		return false
	}
	isNamed := func(p path) bool { return bytes.Contains(result, []byte(p.lastName())) }
	return len(c.choices) > 0 || bytes.IndexByte(result, '\\') >= 0 || slices.ContainsFunc(c.hidden, isNamed) || slices.ContainsFunc(c.replaced, isNamed)
}

func (c *leakCheck) check(b *budget, input, result []byte) error {
	if c == nil || !c.mayLeak(result) {
		return nil
	}
	before, after := movedIn(input), movedIn(result)
	var body bodyText
	if after.message != nil && before.isEnvelope() {
		body = newBodyText(before.message, after.message)
	} else if after.body != nil && c.hasUnparsedBody(before) {
		body = newBodyText(before.body, after.body)
	}
	hidden := slices.Clip(c.hidden)
	for _, p := range c.replaced {
		if presenceOf(p, input) == present || body.reveals(p) {
			hidden = append(hidden, p)
		}
	}
	for _, p := range hidden {
		if place, at := c.find(p, before, after, body); place != "" {
			return leakError(p.String(), place, at)
		}
	}
	if len(c.choices) == 0 {
		return nil
	}
	names := body.names()
	for _, value := range [][]byte{after.parent, after.bodyMeta} {
		names = appendFieldNames(names, value)
	}
	slices.Sort(names)
	chosen, err := c.chosen(b, input, slices.Compact(names))
	for _, p := range chosen {
		if place, _ := c.find(p, before, after, body); place != "" {
			rejection := leakError("a field", place, nil) // its name comes from the message
			rejection.Detail = "the field is " + p.String()
			return rejection
		}
	}
	return err
}

// find returns the place that has a value of a hidden field, or "", and the field's path in that place.
func (c *leakCheck) find(p path, before, after moved, body bodyText) (place string, at path) {
	inBodyMeta := p
	if p[0].name == metaName && len(p) > 1 {
		inBodyMeta = p[1:] // the body's own _meta
	}
	if survives(p, before.parent, after.parent) {
		return "parent", p
	}
	for _, level := range c.siblings {
		if at := level.with(p...); survives(at, before.parent, after.parent) {
			return "parent", at
		}
	}
	switch {
	case survives(inBodyMeta, before.bodyMeta, after.bodyMeta):
		return "bodyMeta", inBodyMeta
	case body.reveals(p) && before.isEnvelope():
		return messageName, nil
	case body.reveals(p):
		return bodyName, nil
	}
	return "", nil
}

func leakError(field, place string, at path) *reject.Error {
	const start = "it deletes or overwrites %s, which would still be stored in "
	switch place {
	case bodyName:
		return reject.New(start+"the text of body: end the transform with | del(.body) to store no such text, "+
			"or give the binding split: json if the body is a JSON array", field)
	case messageName:
		return reject.New(start+"the text of an SNS envelope's Message: add sns to the binding's unwrap, "+
			"or end the transform with | del(.Message) to store no such text", field)
	}
	target := path{{name: metaName}, {name: place}}.with(at...)
	return reject.New(start+"_meta.%s: make the same edit to %s as well, or end the transform with | del(%s)", field, place, target, target.tolerantString())
}

// survives reports whether anything that was at a path is still there.
func survives(p path, before, after []byte) (found bool) {
	if before == nil || after == nil {
		return false
	}
	left := map[string]bool{}
	eachScalar(p, after, func(text string) { left[text] = true })
	if len(left) > 0 {
		eachScalar(p, before, func(text string) { found = found || left[text] })
	}
	return found
}

// eachScalar visits the text of each value at or below a path, apart from null and "".
func eachScalar(p path, value []byte, found func(string)) {
	switch {
	case len(p) > 0 && p[0].kind == stepBelow:
		eachScalar(p[1:], value, found)
		eachRawChild(value, func(_ step, child []byte) { eachScalar(p, child, found) })
	case value[0] == '{' || value[0] == '[':
		eachRawChild(value, func(s step, child []byte) {
			if len(p) == 0 || p[0].kind == stepEach || p[0] == s {
				eachScalar(p[min(1, len(p)):], child, found)
			}
		})
	case len(p) > 0 || string(value) == "null" || string(value) == `""`:
	case value[0] == '"':
		found(string(jsonwalk.Unquote(value)))
	default:
		found(string(value))
	}
}

func appendFieldNames(names []string, value []byte) []string {
	if value != nil {
		eachRawChild(value, func(s step, child []byte) {
			if s.kind == stepField {
				names = append(names, s.name)
			}
			names = appendFieldNames(names, child)
		})
	}
	return names
}
