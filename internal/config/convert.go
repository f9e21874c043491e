package config

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/invopop/jsonschema"
)

// numberText, like the other spellings, has no comma, which is a decimal point in much of the world.
var numberText = regexp.MustCompile(`^\s*[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?\s*$`)

// A spelling is text that can stand for a value of another type, for the loader and for editors alike.
type spelling struct {
	kind     string
	onlySize bool
	text     *regexp.Regexp
	read     func(string) (any, error)
}

func (s spelling) suits(field *jsonschema.Schema) bool {
	return field.Type == s.kind && (!s.onlySize || isSize(field))
}

var spellings = []spelling{
	{"boolean", false, regexp.MustCompile(`^\s*(true|True|TRUE|1|false|False|FALSE|0)\s*$`), func(text string) (any, error) { return strconv.ParseBool(text) }},
	{"number", false, numberText, func(text string) (any, error) { return strconv.ParseFloat(text, 64) }},
	{"integer", false, numberText, func(text string) (any, error) { return strconv.ParseFloat(text, 64) }}, // exact within every field's range
	{"integer", true, regexp.MustCompile(`^\s*[0-9]+(\.[0-9]+)?\s*([KMGTkmgt][Ii]?[Bb]?|[Bb])\s*$`), func(text string) (any, error) { return humanize.ParseBytes(text) }},
}

// convert reads a scalar's text as the type that its field declares, whatever type YAML or JSON gave it.
// It leaves any other value for the schema to refuse, unless it has a better hint to give.
func convert(value any, text string, declared *jsonschema.Schema) (any, error) {
	switch {
	case declared.Pattern == durationPattern && numberText.MatchString(text):
		return nil, errors.New("needs a unit of time, such as s, min, h or d (for example 30s)")
	case declared.Type == "string", text == "":
		return text, nil
	case isTextList(declared) && strings.Contains(text, ","):
		return nil, errors.New("has a comma, so it must be a list: put it in square brackets")
	case isTextList(declared):
		return []any{text}, nil
	}
	for _, s := range spellings {
		if s.suits(declared) && s.text.MatchString(text) {
			if value, err := s.read(strings.TrimSpace(text)); err == nil {
				return value, nil
			}
			return nil, errors.New("is out of range")
		}
	}
	if isSize(declared) {
		return nil, errors.New("must be a number of bytes, or a size such as 4MiB or 1.5GB")
	}
	return value, nil
}

func isSize(declared *jsonschema.Schema) bool { return declared.Extras["x-unit"] == "bytes" }

func isTextList(declared *jsonschema.Schema) bool {
	return declared.Type == "array" && declared.Items.Type == "string"
}
