package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
)

// A Checker is a type, anywhere in a configuration, with rules beyond its schema.
type Checker interface {
	// Check reports each mistake by the JSON name of its field, or by "" for the value itself.
	// The text is a [Problem]'s. Check also runs on values that broke the schema, and sees
	// them as zero. Its reports about a field that already has a problem are dropped.
	Check(report func(field, text string))
}

const stepSeparator = "\x00"

// Nested names a field further in, for a [Checker]'s report.
func Nested(steps ...string) string { return strings.Join(steps, stepSeparator) }

// steps returns the path to a field that a [Checker] reported.
func steps(field string) Path {
	if field == "" {
		return nil
	}
	return strings.Split(field, stepSeparator)
}

// A Parser reads configurations of type T. It is safe for concurrent use.
type Parser[T any] struct {
	root     cursor
	compiled *validator.Schema
}

// NewParser compiles T's schema, which is worth doing once where many values are read.
func NewParser[T any]() *Parser[T] {
	const location = "urn:configuration"
	declared := generate[T]()
	compiler := validator.NewCompiler()
	compiler.AssertFormat()
	document := must(validator.UnmarshalJSON(bytes.NewReader(encode(declared))))
	must(document, compiler.AddResource(location, document))
	return &Parser[T]{cursor{declared: declared}, must(compiler.Compile(location))}
}

// Declared returns the schema of the value at path, which is empty if T has no such value.
func (p *Parser[T]) Declared(path Path) *jsonschema.Schema {
	s := p.root.declared
	for _, step := range path {
		next := cmp.Or(field(s, step), s.Items, s.AdditionalProperties)
		for _, variant := range s.OneOf {
			next = cmp.Or(next, field(variant, step))
		}
		s = cmp.Or(next, jsonschema.TrueSchema)
	}
	return s
}

// Parse reads strict JSON, such as Flow sends, in which line numbers are of no use. See [Parser.Decode].
func (p *Parser[T]) Parse(data []byte, checks ...func(T) Problems) (zero T, err error) {
	if len(data) > MaxBytes {
		return zero, Problems{{Text: fmt.Sprintf("is larger than the limit of %d MiB", MaxBytes>>20)}}
	}
	text := strings.TrimPrefix(string(data), "\uFEFF")
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	var repeats Problems
	root, err := ReadJSON("", text, func(object *Node, field Path, value *Node) {
		name := field[len(field)-1]
		if object.Fields[name] != nil {
			repeats = append(repeats, Problem{field, "is given more than once: keep one"})
		}
		object.Fields[name] = value
	})
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:max(syntax.Offset-1, 0)]
		err = fmt.Errorf("is not valid JSON in UTF-8: see line %d, column %d", 1+strings.Count(before, "\n"), len(before)-strings.LastIndexByte(before, '\n'))
	}
	if err != nil {
		return zero, Problems{{Text: err.Error()}}
	}
	tree, limit := root.Plain(nil, func(n *Node, _ Path) any { return n.Scalar })
	if limit != nil {
		return zero, limit
	}
	return p.Decode(tree, repeats, checks...)
}

// Decode makes a T of a result of [Node.Plain], in which a field that is null or "" counts as absent. Its error
// is [Problems], with all the mistakes at once, including those found so far and those that the extra checks find.
func (p *Parser[T]) Decode(tree any, problems Problems, checks ...func(T) Problems) (T, error) {
	var zero, parsed T
	root := cursor{p.root.declared, tree}
	root.dropBlanks()
	if violation, ok := errors.AsType[*validator.ValidationError](p.compiled.Validate(tree)); ok {
		problems = append(problems, rephrase(root, violation)...)
	}
	// Decoding goes on past a value of the wrong type, so the checkers see all the rest.
	if err := json.Unmarshal(encode(tree), &parsed); err != nil && len(problems) == 0 {
		return zero, Problems{undecodable(err)}
	}
	problems = append(problems, check(reflect.ValueOf(&parsed), nil)...)
	for _, extra := range checks {
		problems = append(problems, extra(parsed)...)
	}
	if len(problems) > 0 {
		return zero, problems.deduplicate()
	}
	return parsed, nil
}

// undecodable describes a value that suits the schema but not its Go type.
func undecodable(err error) Problem {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Problem{strings.Split(mismatch.Field, "."), "is out of range, or is not written as a plain whole number"}
	}
	return Problem{Text: "has a value that does not suit its field"}
}

// check runs every Checker in v.
func check(v reflect.Value, path Path) (problems Problems) {
	if v = reflect.Indirect(v); !v.IsValid() {
		return nil
	}
	if checker, ok := asChecker(v); ok {
		checker.Check(func(field, text string) {
			problems = append(problems, Problem{slices.Concat(path, steps(field)), text})
		})
	}
	switch v.Kind() {
	case reflect.Struct:
		for f, member := range v.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.Anonymous && name == "" {
				problems = append(problems, check(member, path)...)
			} else if !slices.Contains([]string{"", "-"}, name) {
				problems = append(problems, check(member, path.with(name))...)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			problems = append(problems, check(v.Index(i), path.with(strconv.Itoa(i)))...)
		}
	case reflect.Map:
		for key, member := range v.Seq2() {
			problems = append(problems, check(member, path.with(key.String()))...)
		}
	default:
	}
	return problems
}

func asChecker(v reflect.Value) (Checker, bool) {
	if v.CanAddr() {
		v = v.Addr()
	}
	if !v.CanInterface() {
		return nil, false
	}
	return reflect.TypeAssert[Checker](v)
}
