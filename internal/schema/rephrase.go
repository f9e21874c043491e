package schema

import (
	"fmt"
	"math/big"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// rephrase turns the validator's tree of violations into problems. Its own
// wording is not used: it is terse, and it quotes values, secret or not.
func rephrase(root cursor, violation *validator.ValidationError) (problems Problems) {
	path := Path(violation.InstanceLocation)
	c := root.at(path)
	switch k := violation.ErrorKind.(type) {
	case *kind.Schema, *kind.Group:
		for _, cause := range violation.Causes {
			problems = append(problems, rephrase(root, cause)...)
		}
	case *kind.Required:
		for _, name := range k.Missing {
			problems = append(problems, Problem{path.with(name), "is required" + example(c.child(name))})
		}
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			problems = append(problems, Problem{path.with(name), unknown(c, name)})
		}
	default:
		if _, union := k.(*kind.OneOf); union && c.tagField() != "" {
			return rephraseUnion(root, violation)
		}
		return Problems{{path, describeRule(c, k) + pluralHint(root, path)}}
	}
	return problems
}

// rephraseUnion reports only the problems of the variant that the tag chooses.
func rephraseUnion(root cursor, violation *validator.ValidationError) Problems {
	path := Path(violation.InstanceLocation)
	c := root.at(path)
	if i := c.variant(); i >= 0 {
		return rephrase(root, violation.Causes[i])
	}
	var tags []any
	for _, variant := range c.declared.OneOf {
		tags = append(tags, c.tagOf(variant))
	}
	return Problems{{path.with(c.tagField()), "must be " + alternatives(tags)}}
}

// describeRule says which rule a value breaks.
func describeRule(c cursor, rule validator.ErrorKind) string {
	switch k := rule.(type) {
	case *kind.Type:
		return wrongType(k) + example(c)
	case *kind.Enum:
		return "must be " + alternatives(k.Want)
	case *kind.Pattern, *kind.Format:
		return "is not in the expected form" + example(c)
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		if unit, ok := c.declared.Extras["x-unit"].(string); ok {
			return "must be at most " + decimal(k.Want) + " " + unit
		}
		return "must be at most " + decimal(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have %d or more characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have %d or fewer characters", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have %d or fewer items", k.Want)
	default:
		return "has a value that is not allowed" + example(c)
	}
}

func wrongType(k *kind.Type) string {
	names := map[string]string{
		"string": "text", "number": "a number", "integer": "a whole number", "boolean": "true or false",
		"array": "a list", "object": "an object with fields", "null": "null",
	}
	if k.Want[0] == "integer" && k.Got == "number" {
		return "must be a whole number"
	}
	text := fmt.Sprintf("must be %s, not %s", names[k.Want[0]], names[k.Got])
	if k.Want[0] == "string" && (k.Got == "number" || k.Got == "boolean") {
		text += ": put it in quotes"
	}
	return text
}

func example(c cursor) string {
	if len(c.declared.Examples) == 0 {
		return ""
	}
	if c.declared.Type == "object" {
		return fmt.Sprintf(" (for example %s)", encode(c.declared.Examples[0]))
	}
	return fmt.Sprintf(" (for example %v)", c.declared.Examples[0])
}

func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}

// alternatives writes "a, b or c".
func alternatives[T any](options []T) string {
	var b strings.Builder
	for i, option := range options {
		switch {
		case i == 0:
		case i == len(options)-1:
			b.WriteString(" or ")
		default:
			b.WriteString(", ")
		}
		fmt.Fprint(&b, option)
	}
	return b.String()
}
