package jq

import (
	"regexp"
	"slices"
	"strings"
)

// A path leads from a document to the values that an expression may reach.
type path []step

type step struct {
	kind stepKind
	name string // of a field
}

type stepKind int

const (
	stepField stepKind = iota
	stepEach           // any element or member, as in .[], .[0] or .[$name]
	stepBelow          // the value itself and everything in it, as in ..
)

func (p path) with(steps ...step) path { return slices.Concat(p, steps) }

// covers reports whether other may lead to the same value as p, or into it.
func (p path) covers(other path) bool {
	switch {
	case len(p) == 0:
		return true
	case p[0].kind == stepBelow && p[1:].covers(other):
		return true
	case len(other) == 0:
		return false
	case p[0].kind == stepBelow:
		return p.covers(other[1:])
	}
	return (p[0].kind == stepEach || p[0] == other[0]) && p[1:].covers(other[1:])
}

func (p path) endsWith(other path) bool {
	return len(p) >= len(other) && slices.Equal(p[len(p)-len(other):], other)
}

func (p path) hasField() bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.kind == stepField })
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// String returns the path as an expression.
func (p path) String() string {
	var text []byte
	for i, s := range p {
		switch {
		case s.kind == stepBelow:
			text = append(text, " | .. | "...)
		case s.kind == stepEach && (i == 0 || p[i-1].kind == stepBelow):
			text = append(text, ".[]"...)
		case s.kind == stepEach:
			text = append(text, "[]"...)
		case identifier.MatchString(s.name):
			text = append(append(text, '.'), s.name...)
		default:
			text = appendString(append(text, '.'), s.name)
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(string(text), " | "), " | ")
}

// tolerantString is like String, but the expression skips an element of the wrong type, and goes on to the next.
func (p path) tolerantString() string {
	var parts []string
	for start, i := 0, 0; i < len(p); i++ {
		if p[i].kind != stepField || i == len(p)-1 {
			parts, start = append(parts, p[start:i+1].String()), i+1
		}
	}
	if len(parts) == 1 {
		return parts[0] + "?"
	}
	return "(" + strings.Join(parts, ")? | (") + ")?"
}

// lastName returns the name of the last field, or "".
func (p path) lastName() string {
	for _, s := range slices.Backward(p) {
		if s.kind == stepField {
			return s.name
		}
	}
	return ""
}
