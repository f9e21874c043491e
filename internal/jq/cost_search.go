package jq

// beforeIndexing counts target[key]. An array as the key is a search, and a string is indexed by counting its characters.
func (b *budget) beforeIndexing(target, key any) {
	text, _ := target.(string)
	name, _ := key.(string)
	b.spend((len(text) + len(name) + digits(key)) / bytesPerStep)
	if _, isSearch := key.([]any); isSearch {
		b.beforeSearching(target, key)
		b.require(length(target) * elementSize)
	}
}

func (b *budget) afterIndexing(result, key any) {
	if _, isSearch := key.([]any); isSearch {
		b.allocated(result, shallowSize(result))
	}
}

// beforeDestructuring counts a computed key in a pattern, whose target may be any array that fits in memory.
func (b *budget) beforeDestructuring(key any) {
	if _, isSearch := key.([]any); isSearch {
		b.hold(largeMemory)
		b.spend(b.measure(key).work * b.memoryLimit() / elementSize)
	}
}

// beforeSearching counts a comparison of each part of one value with each part of another.
func (b *budget) beforeSearching(left, right any) {
	const comparisonsPerStep = 16
	l, r := b.measure(left), b.measure(right)
	b.spend(saturate((float64(l.nodes)*float64(r.work) + float64(r.nodes)*float64(l.work)) / (2 * comparisonsPerStep)))
}

// beforeFollowing counts getpath, or one path of delpaths.
func (b *budget) beforeFollowing(target, path any) {
	steps, _ := path.([]any)
	b.spend(len(steps))
	for i, step := range steps {
		array, isArray := target.([]any)
		object, _ := target.(map[string]any)
		_, isText := target.(string)
		if _, isSearch := step.([]any); isSearch || isText || length(step) > 0 {
			// No later step has a larger target than this one.
			size := b.measure(target).memory
			for _, step := range steps[i:] {
				if b.spend(size / bytesPerStep) {
					b.beforeIndexing(target, step)
				}
			}
			return
		}
		name, _ := step.(string)
		b.spend((len(name) + digits(step)) / bytesPerStep)
		target = object[name]
		if index, ok := toFloat(step); ok && isArray {
			if index <= -1 {
				index += float64(len(array))
			}
			if index > -1 && index < float64(len(array)) {
				target = array[int(index)]
			}
		}
	}
}

// beforeComparing counts the parts that two values have in the same places. A comparison looks no further.
func (b *budget) beforeComparing(left, right any, depth int) {
	if depth > maxValueDepth {
		b.stopTooDeep()
	}
	if !b.spend(1 + (digits(left)+digits(right))/digitsPerStep) {
		return
	}
	switch left := left.(type) {
	case string:
		right, _ := right.(string)
		b.spend(min(len(left), len(right)) / bytesPerStep)
	case []any:
		right, _ := right.([]any)
		for i := range min(len(left), len(right)) {
			b.beforeComparing(left[i], right[i], depth+1)
		}
	case map[string]any:
		if right, ok := right.(map[string]any); ok {
			b.spend(len(left) + len(right)) // gojq sorts the names of both
			for name, member := range left {
				b.beforeComparing(member, right[name], depth+1)
			}
		}
	}
}

// beforeSorting counts the worst case, in which the costliest element is compared with every other.
func (b *budget) beforeSorting(array any) {
	b.spend(length(array) * b.measure(array).fixedWork / 4)
}

// mergeSize is the memory of the objects that left * right copies.
func (b *budget) mergeSize(left, right any, depth int) int {
	l, _ := left.(map[string]any)
	r, _ := right.(map[string]any)
	if depth > maxValueDepth {
		b.stopTooDeep()
	}
	if l == nil || r == nil || !b.spend(1+len(l)+len(r)) {
		return 0
	}
	size := shallowSize(l) + shallowSize(r)
	for name, member := range r {
		size += b.mergeSize(l[name], member, depth+1)
	}
	return size
}
