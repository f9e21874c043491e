package jq

import "source-sqs/internal/fieldname"

// CheckKept keeps a mistyped filter such as .eror != "x" from choosing every document. Given each input of [Program.Apply],
// it rejects one that the filter has kept, if that has a near miss of a path that the filter reads and no document has had.
func (p *Program) CheckKept(document []byte, kept bool) (err error) {
	for r, found := range p.filterPaths.lackedBy(document) {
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
