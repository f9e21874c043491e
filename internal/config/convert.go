package config

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/invopop/jsonschema"
)

// The text that can stand for a value of another type. None has a comma, which is a decimal point in much of the world.
var (
	numberText  = regexp.MustCompile(`^\s*[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?\s*$`)
	sizeText    = regexp.MustCompile(`^\s*[0-9]+(\.[0-9]+)?\s*([KMGTkmgt][Ii]?[Bb]?|[Bb])\s*$`)
	booleanText = regexp.MustCompile(`^\s*(true|True|TRUE|1|false|False|FALSE|0)\s*$`)
)

// convert reads a scalar's text as the type that its field declares, whatever type YAML or JSON gave it.
// It leaves any other value for the schema to refuse, unless it has a better hint to give.
func convert(value any, text string, declared *jsonschema.Schema) (any, error) {
	trimmed := strings.TrimSpace(text)
	switch {
	case declared.Pattern == durationPattern && numberText.MatchString(text):
		return nil, errors.New("needs a unit of time, such as s, min, h or d (for example 30s)")
	case declared.Type == "string", text == "":
		return text, nil
	case declared.Type == "boolean" && booleanText.MatchString(text):
		return strconv.ParseBool(trimmed)
	case declared.Type == "integer" && numberText.MatchString(text):
		number, err := strconv.ParseFloat(trimmed, 64) // exact within every field's range
		if err != nil {
			return nil, errOutOfRange
		}
		return number, nil
	case isSize(declared) && sizeText.MatchString(text):
		size, err := humanize.ParseBytes(trimmed)
		if err != nil {
			return nil, errOutOfRange
		}
		return size, nil
	case isSize(declared):
		return nil, errors.New("must be a number of bytes, or a size such as 4MiB or 1.5GB")
	}
	return value, nil
}

var errOutOfRange = errors.New("is out of range")

func isSize(declared *jsonschema.Schema) bool { return declared.Extras["x-unit"] == "bytes" }
