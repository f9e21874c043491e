package table

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func (s *Sample) noteClashes(document []byte) {
	spellings := map[string]string{}
	s.known.eachLeftField(document, func(key, _ []byte) {
		name := SnakeCase(string(key))
		if first, seen := spellings[name]; seen && first != string(key) {
			s.clashes[name] = true
		}
		spellings[name] = string(key)
	})
}

// joined returns the profiles by key, with one for all the spellings that a column without from would take.
func (s *Sample) joined() map[string]*profile {
	if !s.in.JoinSpellings {
		return s.profiles
	}
	byName := map[string][]*profile{}
	for key, p := range s.profiles {
		name := SnakeCase(key)
		byName[name] = append(byName[name], p)
	}
	profiles := maps.Clone(s.profiles)
	for name, spellings := range byName {
		// A column named orderid would take orderId first.
		goesElsewhere := func(p *profile) bool {
			lower := strings.ToLower(p.key)
			return lower != name && byName[lower] != nil
		}
		if len(spellings) == 1 || s.clashes[name] || !s.in.allows(name) || slices.ContainsFunc(spellings, goesElsewhere) {
			continue
		}
		all := &profile{key: name, types: s.in.candidates()}
		for _, p := range spellings {
			all.include(p)
			delete(profiles, p.key)
		}
		profiles[name] = all
	}
	return profiles
}

// allows reports whether a column can have a name as it is.
func (in Inference) allows(name string) bool {
	return name != "" && len(name) <= cmp.Or(in.MaxNameBytes, portableNameBytes) && !isStandard(name) &&
		!slices.ContainsFunc(in.Reserved, func(reserved string) bool { return strings.EqualFold(reserved, name) })
}

func (p *profile) include(other *profile) {
	p.count += other.count
	p.types = slices.DeleteFunc(p.types, func(t Type) bool { return !slices.Contains(other.types, t) })
	p.singles, p.arrays = p.singles || other.singles, p.arrays || other.arrays
	p.typed, p.large = p.typed || other.typed, p.large || other.large
}
