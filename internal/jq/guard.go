package jq

import "github.com/itchyny/gojq"

// guardFunctions returns the functions that addGuards inserts. Each reports to the budget, and passes a value on unchanged.
func guardFunctions() []gojq.CompilerOption {
	// The budget is the first argument. Once it has an error, gojq takes no further step.
	define := func(name string, arity int, report func(b *budget, input any, args []any) any) gojq.CompilerOption {
		return gojq.WithFunction(guardPrefix+name, arity+1, arity+1, func(input any, args []any) any {
			b, _ := args[0].(*budget)
			return report(b, input, args[1:])
		})
	}
	onInput := func(name string, report func(*budget, any)) gojq.CompilerOption {
		return define(name, 0, func(b *budget, input any, _ []any) any { report(b, input); return input })
	}
	text := func(value any) string { s, _ := value.(string); return s }
	return []gojq.CompilerOption{
		onInput("pass", func(*budget, any) {}),
		onInput("made", func(b *budget, v any) { b.allocated(v, shallowSize(v)) }),
		onInput("madeTree", func(b *budget, v any) { b.allocated(v, b.measure(v).memory) }),
		onInput("traverse", func(b *budget, v any) { b.measure(v) }),
		onInput("insert", func(b *budget, v any) { b.hold(shallowSize(v)) }),
		onInput("collect", func(b *budget, _ any) { b.held += elementSize }),
		onInput("collected", (*budget).afterCollecting),
		onInput("interpolate", (*budget).beforeInterpolating),
		onInput("interpolated", func(b *budget, v any) { b.interpolating = 0; b.allocated(v, shallowSize(v)) }),
		onInput("iterate", (*budget).beforeIterating),
		onInput("flags", func(b *budget, v any) { b.beforeCompiling(text(v)) }),
		define("index", 1, func(b *budget, v any, args []any) any { b.beforeIndexing(v, args[0]); return v }),
		define("indexed", 1, func(b *budget, v any, args []any) any { b.afterIndexing(v, args[0]); return v }),
		define("compare", 1, func(b *budget, v any, args []any) any { b.beforeComparing(v, args[0], 0); return v }),
		onInput("key", (*budget).beforeDestructuring),
		define("changed", 1, func(b *budget, v any, args []any) any { b.allocated(v, b.difference(args[0], v, 0)); return v }),
		define("input", 1, func(b *budget, v any, args []any) any { b.beforeCall(text(args[0]), v); return v }),
		define("path", 2, func(b *budget, v any, args []any) any { b.beforeSetting(v, args[0], args[1]); return v }),
		define("operands", 3, func(b *budget, v any, args []any) any { b.beforeBinary(text(args[0]), args[1], args[2]); return v }),
		define("argument", 2, func(b *budget, v any, args []any) any { b.beforeBinary(text(args[0]), v, args[1]); return args[1] }),
		define("setpath", 1, func(b *budget, v any, args []any) any { b.beforeSetting(v, args[0], nil); return args[0] }),
		define("match", 3, func(b *budget, v any, args []any) any {
			size, _ := toFloat(args[1])
			b.beforeMatching(text(v), args[0], int(size), args[2] == true)
			return args[0]
		}),
	}
}

func (b *budget) afterCollecting(value any) {
	size := shallowSize(value)
	b.held -= size
	b.allocated(value, size)
}

func (b *budget) beforeInterpolating(value any) {
	b.interpolating += b.textSize(value)
	b.require(b.interpolating)
}

func (b *budget) beforeIterating(value any) {
	// Below this, the interpreter's own stacks are the larger part.
	const minElements = 8
	if n := length(value); n >= minElements {
		b.startIteration(n * iteratorSize)
	}
}

// beforeSetting counts what an assignment adds: objects on the way, and nulls up to an index.
func (b *budget) beforeSetting(target, path, value any) {
	steps, _ := path.([]any)
	if len(steps) > maxValueDepth {
		b.stopTooDeep()
	}
	for _, step := range steps {
		array, _ := target.([]any)
		object, _ := target.(map[string]any)
		target = nil
		switch step := step.(type) {
		case string:
			target = object[step]
		case map[string]any: // a slice
			b.hold(shallowSize(value))
			b.spend(len(array) * elementSize / bytesPerStep)
			target = array
		default:
			index, _ := toFloat(step)
			if index < 0 {
				index += float64(len(array))
			}
			if gap := index - float64(len(array)); gap > 0 {
				b.hold(saturate(gap * elementSize))
			} else if index >= 0 && gap < 0 {
				target = array[int(index)]
			}
		}
	}
}
