package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"unicode"

	"source-sqs/internal/schema"
)

func (l *loader) parseJSON(file, text string) (*schema.Node, Mistakes) {
	text = quoteLeadingZeros(text)
	root, err := schema.ReadJSON(file, text, func(object *schema.Node, field schema.Path, value *schema.Node) {
		l.add(object, field[len(field)-1], value)
	})
	if deep, ok := errors.AsType[schema.DepthError](err); ok {
		return nil, tooDeep(deep.Place)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, malformedJSON(file, []byte(text), syntax)
	}
	return root, nil
}

// jsonWord matches a string, or a run of anything but punctuation and space.
var jsonWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?|[^"\s,:\[\]{}]+`)

// quoteLeadingZeros makes text of digits that JSON does not allow as a number, such as the account 012345678901.
func quoteLeadingZeros(text string) string {
	return jsonWord.ReplaceAllStringFunc(text, func(word string) string {
		if len(word) > 1 && word[0] == '0' && strings.Trim(word, "0123456789") == "" {
			return `"` + word + `"`
		}
		return word
	})
}

// malformedJSON rewords a syntax error, since the library's wording quotes the input.
func malformedJSON(file string, text []byte, syntax *json.SyntaxError) Mistakes {
	offset := max(int(syntax.Offset)-1, 0)
	before, found := bytes.TrimRight(text[:offset], " \t\n"), text[offset]
	cause := "look for a missing comma, colon or double quote"
	switch {
	case strings.HasPrefix(syntax.Error(), "unexpected end"):
		cause = "it ends before every bracket and quote is closed"
	case strings.Contains(syntax.Error(), "in string"):
		cause = `in quotes, write a backslash as \\ and a line break as \n`
	case unicode.IsLetter(rune(found)) && bytes.HasSuffix(before, []byte(":")):
		cause = "put text in double quotes: only numbers, true, false and null go without"
	case found == '/' || found == '#':
		cause = "JSON has no comments, so remove this one or use YAML"
	case (found == '}' || found == ']') && bytes.HasSuffix(before, []byte(",")):
		cause, offset = "remove the comma before the closing bracket", len(before)-1
	case strings.Contains(syntax.Error(), "after top-level"):
		cause = "there is more after the end of the first value"
	}
	column := offset - bytes.LastIndexByte(text[:offset], '\n')
	return mistake(placeOf(file, string(text), offset), "the file is not valid JSON at column %d: %s", column, cause)
}
