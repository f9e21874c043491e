package template

import (
	"fmt"
	"regexp"
	"strings"

	"source-sqs/internal/jsonwalk"
)

// pathStep matches .name, or ."name" for one with other characters in it.
var pathStep = regexp.MustCompile(`^\.(?:[\pL\pN_@$-]+|"[^"\\]+")`)

// A fieldPath is the names that lead to a field, from the outermost object.
type fieldPath []string

func parseFieldPath(text string) (path fieldPath, err error) {
	for rest := text; rest != ""; {
		step := pathStep.FindString(rest)
		if step == "" {
			return nil, fmt.Errorf(`has %%{%s}, which is not the path of a field: write it as in %%{.customer.country} or %%{."first name"}, `+
				"and compute any other value in a transform", text)
		}
		path, rest = append(path, strings.Trim(step[1:], `"`)), rest[len(step):]
	}
	return path, nil
}

// textIn returns the field's text if it is a string, nothing if it is missing or null, and otherwise its JSON.
func (p fieldPath) textIn(document []byte) string {
	value := document
	for _, name := range p {
		value = jsonwalk.Field(value, name)
	}
	switch {
	case len(value) == 0, string(value) == "null":
		return ""
	case value[0] == '"':
		return string(jsonwalk.Unquote(value))
	}
	return string(value)
}
