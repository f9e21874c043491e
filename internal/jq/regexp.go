package jq

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/itchyny/gojq"
)

// regexpArguments returns the pattern and the flags of a call to a builtin that takes them, or else nil.
func regexpArguments(f *gojq.Func) (pattern, flags *gojq.Query) {
	switch signature(f.Name, len(f.Args)) {
	case "test/1", "match/1", "capture/1":
		if t := bareTerm(f.Args[0]); t.Type == gojq.TermTypeArray {
			both := append(operands(t.Array.Query), nil)
			return both[0], both[1]
		}
		return f.Args[0], nil
	case "scan/1", "splits/1", "sub/2", "gsub/2":
		return f.Args[0], nil
	case "test/2", "match/2", "capture/2", "scan/2", "splits/2", "split/2", "sub/3", "gsub/3":
		return f.Args[0], f.Args[len(f.Args)-1]
	}
	return nil, nil
}

// checkRegexps reports the first literal pattern or flags that gojq would refuse for every document.
func checkRegexps(text string, query *gojq.Query) (err error) {
	check := func(argument *gojq.Query, problem func(string) error) {
		for _, operand := range operands(argument) {
			if value, ok := constantString(operand); ok && err == nil {
				if cause := problem(value); cause != nil {
					err = mistake(text, strings.Index(text, bareTerm(operand).String()), cause)
				}
			}
		}
	}
	defined := definedNames(query)
	visit(query, func(f *gojq.Func) {
		if !defined[signature(f.Name, len(f.Args))] {
			pattern, flags := regexpArguments(f)
			check(pattern, checkPattern)
			check(flags, checkFlags)
		}
	})
	return err
}

func checkPattern(pattern string) error {
	_, err := regexp.Compile(pattern)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("the regular expression has a mistake at %q: %s (the syntax is RE2, without lookaround or backreferences)", invalid.Expr, invalid.Code)
	}
	return err
}

func checkFlags(flags string) error {
	if strings.Trim(flags, "gim") != "" {
		return fmt.Errorf("a regular expression's flags can be only g, i and m, not %q", flags)
	}
	return nil
}

// programSize is about the number of instructions that a pattern compiles to. Each may run for each byte of a text.
func programSize(pattern string) int {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0 // gojq reports it
	}
	var size func(*syntax.Regexp) int
	size = func(node *syntax.Regexp) int {
		total := 1
		if node.Op == syntax.OpLiteral {
			total = len(node.Rune)
		}
		for _, child := range node.Sub {
			total += size(child)
		}
		return total * max(1, node.Min, node.Max)
	}
	return size(tree)
}

// beforeCompiling counts a pattern or flags that were computed, since gojq caches each one for good. It returns the program's size.
func (b *budget) beforeCompiling(text string) int {
	size, isKnown := b.patterns[text]
	if b.spend(len(text)/bytesPerStep) && !isKnown {
		if b.patterns == nil {
			b.patterns = map[string]int{}
		}
		memory := 4096 + 256*len(text)
		if b.hold(memory); b.err == nil {
			size = programSize(text)
			b.hold(128 * size)
		}
		b.patterns[text] = size
		b.patternBytes += memory + 128*size
	}
	return size
}

// beforeMatching counts a search of a text. The size is that of a literal pattern's program, or 0.
func (b *budget) beforeMatching(text string, argument any, size int, isGlobal bool) {
	if withFlags, ok := argument.([]any); ok && len(withFlags) > 0 {
		flags, _ := withFlags[min(1, len(withFlags)-1)].(string)
		b.beforeCompiling(flags)
		argument, isGlobal = withFlags[0], strings.Contains(flags, "g")
	}
	pattern, _ := argument.(string)
	if size == 0 {
		size = b.beforeCompiling(pattern)
	}
	// The worst case is far above what a large pattern usually takes, and below what a global search may take.
	worst := len(text) * size / bytesPerStep
	if isGlobal && worst >= 128 || size > bytesPerStep && worst > baseSteps/50 {
		b.rehearse(text, pattern, size, isGlobal)
	} else {
		b.spend(worst)
	}
}

// rehearse does a search that gojq will do in one step, in a way that can be counted and stopped. Each match may take
// a scan of the rest of the text, and gojq then counts the characters before the match and before each of its groups.
func (b *budget) rehearse(text, pattern string, size int, isGlobal bool) {
	if !b.spend(size) {
		return
	}
	compiled, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return // gojq reports it
	}
	isSingle := !isGlobal || strings.HasPrefix(pattern, "^") && !strings.Contains(pattern, "|")
	groups := 1 + compiled.NumSubexp()
	reader := &countingReader{budget: b, weight: max(size, bytesPerStep/2)}
	for start, matches := 0, 1; start <= len(text) && b.err == nil; matches++ {
		reader.text.Reset(text[start:])
		match := compiled.FindReaderIndex(reader)
		if match == nil || isSingle {
			return
		}
		start += max(match[1], match[0]+1)
		b.require(matches * groups * 2 * objectSize)
		b.spend(groups * len(text) / bytesPerStep)
	}
}

// A countingReader ends when the budget does.
type countingReader struct {
	text         strings.Reader
	budget       *budget
	weight, owed int
}

func (r *countingReader) ReadRune() (char rune, size int, err error) {
	steps := (r.owed + r.weight) / (2 * bytesPerStep)
	if r.owed = (r.owed + r.weight) % (2 * bytesPerStep); !r.budget.spend(steps) {
		return 0, 0, io.EOF
	}
	return r.text.ReadRune()
}
