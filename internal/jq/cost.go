package jq

import (
	"encoding/json"
	"math"
	"math/big"
	"strings"
)

// Estimates of what values take in memory, in bytes.
const (
	elementSize  = 32 // with the spare capacity of its array
	iteratorSize = 32 // for each element of a running `.[]`
	memberSize   = 64
	objectSize   = 320

	maxValueDepth = 1000 // of a value that gojq will traverse by recursion
)

// beforeCall counts what a function is about to do with its input.
func (b *budget) beforeCall(name string, input any) {
	text, _ := input.(string)
	array, _ := input.([]any)
	b.spend(len(text)/bytesPerStep + digits(input)/digitsPerStep)
	switch name {
	case "tostring", "error":
		if text == "" {
			b.require(b.textSize(input))
		}
	case "tojson", "format":
		b.require(b.textSize(input))
	case "sort", "unique", "min", "max":
		b.beforeSorting(input)
	case "flatten":
		b.require(b.measure(input).nodes * elementSize)
	case "explode":
		b.require(len(text) * elementSize / 2)
	case "tonumber":
		b.beforeParsingNumbers(text)
	case "fromjson":
		b.beforeParsingNumbers(text)
		b.require(len(text) + objectSize*strings.Count(text, "{") + memberSize*(strings.Count(text, ",")+strings.Count(text, "[")))
	case "add":
		size := 0
		eachChild(input, func(child any) { size += shallowSize(child) })
		b.require(size)
		b.spend(length(input) + size/bytesPerStep)
	case "transpose":
		width := 0
		for _, row := range array {
			width = max(width, length(row))
		}
		b.require(width * len(array) * elementSize)
	}
}

// beforeBinary counts what an operator is about to do, or a function with its input and its argument.
func (b *budget) beforeBinary(name string, left, right any) {
	leftText, leftIsText := left.(string)
	rightText, rightIsText := right.(string)
	b.spend((digits(left) + digits(right)) / digitsPerStep)
	switch name {
	case "+":
		if size := shallowSize(left) + shallowSize(right); size > sampleBytes {
			b.require(size)
		}
	case "*", "/", "%", "split":
		b.spend(digits(left) * digits(right) / 1024)
		switch {
		case leftIsText && rightIsText:
			b.require((1 + strings.Count(leftText, rightText)) * elementSize)
		case leftIsText:
			count, _ := toFloat(right)
			b.require(saturate(count * float64(len(leftText))))
		case rightIsText:
			count, _ := toFloat(left)
			b.require(saturate(count * float64(len(rightText))))
		case length(left) > 0 && length(right) > 0:
			b.require(b.mergeSize(left, right, 0))
		}
	case "-", "contains", "inside":
		b.beforeSearching(left, right)
	case "indices", "index", "rindex":
		b.require(len(leftText) * elementSize / 2)
		b.spend(len(leftText) * len(rightText) / bytesPerStep)
		b.beforeSearching(left, right)
	case "getpath":
		b.beforeFollowing(left, right)
	case "delpaths":
		eachChild(right, func(path any) { b.beforeFollowing(left, path) })
	case "has":
		b.spend(len(rightText) / bytesPerStep)
	case "join":
		b.require(b.measure(left).memory + length(left)*len(rightText))
	case "strftime", "strflocaltime":
		const maxWidth = 1024
		b.require(strings.Count(rightText, "%") * maxWidth)
	case "jn", "yn":
		order, _ := toFloat(right)
		b.spend(saturate(math.Abs(order)))
	}
}

// beforeParsingNumbers counts runs of digits, which take quadratic time to convert.
func (b *budget) beforeParsingNumbers(text string) {
	run, work := 0, 0
	for i := range len(text) {
		if run++; text[i] < '0' || text[i] > '9' {
			run = 0
		}
		work += run
	}
	b.spend(work / 1024)
}

// An extent is the size of a value with every shared part counted each time, as a traversal meets it.
type extent struct {
	nodes, memory int
	work          int // steps to compare all of it
	fixedWork     int // the most steps that one node takes to compare with anything, however small
}

func (b *budget) measure(value any) (e extent) {
	b.traverse(value, 0, func(node any) {
		e.nodes++
		e.memory += shallowSize(node)
		text, _ := node.(string)
		object, _ := node.(map[string]any)
		fixed := len(object) + digits(node)/digitsPerStep
		e.work += 1 + fixed + len(text)/bytesPerStep
		e.fixedWork = max(e.fixedWork, fixed)
	})
	b.spend(e.memory / bytesPerStep)
	return e
}

// textSize is at least the length of a value as JSON, and about that in any other format.
func (b *budget) textSize(value any) (size int) {
	b.traverse(value, 0, func(node any) {
		switch node := node.(type) {
		case string:
			size += escapedSize(node)
			b.spend(len(node) / bytesPerStep)
		case map[string]any:
			for name := range node {
				size += escapedSize(name)
				b.spend(len(name) / bytesPerStep)
			}
		default:
			size += 8 + digits(node)
			if _, isBinary := node.(*big.Int); isBinary {
				b.spend(digits(node) * digits(node) / (16 << 10))
			}
		}
	})
	return size
}

func escapedSize(text string) int {
	size := len(text) + len(`"":,`)
	for i := range len(text) {
		if c := text[i]; c < '0' || c > 'z' || c == '<' || c == '>' || c == '\\' {
			size += 3
		}
	}
	return size
}

// traverse ends early when the budget does, so it is safe on a value that doubles with each level.
func (b *budget) traverse(value any, depth int, found func(any)) {
	if depth > maxValueDepth {
		b.stopTooDeep()
	}
	if b.spend(1) {
		found(value)
		eachChild(value, func(child any) { b.traverse(child, depth+1, found) })
	}
}

// difference estimates the memory of a value that it does not share with the value it was made from.
func (b *budget) difference(before, after any, depth int) int {
	size := shallowSize(after)
	if size == 0 || depth > maxValueDepth || address(before) == address(after) || !b.spend(1) {
		return 0
	}
	isCopied := func(child any) bool { return length(child) > 0 }
	switch after := after.(type) {
	case map[string]any:
		before, _ := before.(map[string]any)
		for name, child := range after {
			if isCopied(child) && isCopied(before[name]) {
				size += b.difference(before[name], child, depth+1)
			}
		}
	case []any:
		// Elements that have moved are not copies.
		if before, _ := before.([]any); len(before) == len(after) {
			for i, child := range after {
				if isCopied(child) && isCopied(before[i]) {
					size += b.difference(before[i], child, depth+1)
				}
			}
		}
	}
	return size
}

func shallowSize(value any) int {
	switch value := value.(type) {
	case string:
		return len(value)
	case []any:
		return len(value) * elementSize
	case map[string]any:
		return max(objectSize, len(value)*memberSize)
	case *big.Int:
		return value.BitLen() / 8
	}
	return 0
}

func eachChild(value any, found func(any)) {
	switch value := value.(type) {
	case []any:
		for _, child := range value {
			found(child)
		}
	case map[string]any:
		for _, child := range value {
			found(child)
		}
	}
}

// length counts the children of an array or object.
func length(value any) int {
	array, _ := value.([]any)
	object, _ := value.(map[string]any)
	return len(array) + len(object)
}

// digits is about the length of a number that has no fixed size, and otherwise 0.
func digits(value any) int {
	switch value := value.(type) {
	case json.Number:
		return len(value)
	case *big.Int:
		return value.BitLen() / 3
	}
	return 0
}

func toFloat(value any) (float64, bool) {
	switch value := value.(type) {
	case int:
		return float64(value), true
	case float64:
		return value, true
	case json.Number:
		number, _ := value.Float64() // infinite if out of range
		return number, true
	case *big.Int:
		number, _ := value.Float64()
		return number, true
	}
	return 0, false
}

// saturate converts a size to an int that is safe to add to.
func saturate(size float64) int {
	if size > 0 {
		return int(min(size, 1<<40))
	}
	return 0
}
