package jq

import (
	"sync/atomic"

	"source-sqs/internal/fieldname"
)

// A keptCheck keeps a mistyped path in a filter such as .eror != "x" from choosing every document.
type keptCheck struct {
	required []*requirement
	isSeen   []atomic.Bool // for each requirement
}

func newKeptCheck(filter *expression) keptCheck {
	required := addRequirements(nil, "filter", filter.trace, false)
	return keptCheck{required, make([]atomic.Bool, len(required))}
}

// CheckKept notes the paths of an input of [Program.Apply]. It rejects a document that the filter has kept,
// if that has a near miss of a path that the filter reads and no document has had.
func (p *Program) CheckKept(document []byte, kept bool) (err error) {
	c := &p.filterPaths
	for i, r := range c.required {
		if c.isSeen[i].Load() {
			continue
		}
		found := r.presenceIn(document)
		if found == present {
			c.isSeen[i].Store(true)
		}
		if found != lacked || !kept || err != nil {
			continue
		}
		for _, typed := range r.paths {
			if near := nearMiss(typed, document); near != nil {
				err = rejectf("the expression reads %s, which no document has had: did you mean %s? "+
					"Correct it or, if the field is usually absent, write %[1]s?", typed, near)
				break
			}
		}
	}
	return inStage("filter", err)
}

// nearMiss corrects the first name of a path that a value lacks. It returns nil if no name there resembles it.
func nearMiss(p path, value []byte) (near path) {
	if !p.hasField() {
		return nil
	}
	if p[0].kind == stepBelow {
		near = nearMiss(p[1:], value)
		eachRawChild(value, func(_ step, child []byte) {
			if near == nil {
				if below := nearMiss(p, child); below != nil {
					near = below[1:]
				}
			}
		})
		if near == nil {
			return nil
		}
		return p[:1].with(near...)
	}
	spelling, isMissing := fieldname.Spell(p[0].name), presenceOf(p[:1], value) == lacked
	eachRawChild(value, func(s step, child []byte) {
		switch {
		case near != nil:
		case p[0].kind != stepField || s == p[0]:
			if rest := nearMiss(p[1:], child); rest != nil {
				near = p[:1].with(rest...)
			}
		case isMissing && spelling.Resembles([]byte(s.name)):
			near = path{s}.with(p[1:]...)
		}
	})
	return near
}
