package jsonwalk

// A Lookup finds the values at several paths in one pass. The zero value has no paths. Find is safe for concurrent use.
type Lookup struct {
	ends, passes []int // the IDs of the paths that end here, and of those that go further
	members      map[string]*Lookup
	elements     map[int]*Lookup
	lastElement  int // the highest key of elements
}

// Add adds a path, which has no [Every] step, since that leads to more than one value.
func (l *Lookup) Add(id int, path Path) {
	for _, step := range path {
		if l.passes = append(l.passes, id); step.Kind == ByKey {
			l = child(&l.members, step.Key)
		} else {
			l.lastElement = max(l.lastElement, step.Index)
			l = child(&l.elements, step.Index)
		}
	}
	l.ends = append(l.ends, id)
}

func child[K comparable](children *map[K]*Lookup, key K) *Lookup {
	if *children == nil {
		*children = map[K]*Lookup{}
	}
	if (*children)[key] == nil {
		(*children)[key] = new(Lookup)
	}
	return (*children)[key]
}

// Find calls set at least once for each path. The last call has the JSON at that path, or nil if there is none.
// If an object repeats a key, only its last value counts, as in jq.
func (l *Lookup) Find(text []byte, set func(id int, value []byte)) {
	for _, id := range l.ends {
		set(id, text)
	}
	for _, id := range l.passes {
		set(id, nil)
	}
	if l.members != nil {
		Members(text, func(key, value []byte) {
			if member := l.members[string(Unquote(key))]; member != nil {
				member.Find(value, set)
			}
		})
	}
	if l.elements != nil {
		index := 0
		for value := range Elements(text) {
			if element := l.elements[index]; element != nil {
				element.Find(value, set)
			}
			if index++; index > l.lastElement {
				break
			}
		}
	}
}
