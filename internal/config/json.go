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

// A jsonReader builds the tree of a JSON text.
type jsonReader struct {
	*loader
	text    string
	tokens  *json.Decoder
	at      place // of the last token
	counted int64 // how much of the text that covers
}

func (l *loader) parseJSON(file, text string) (*node, Mistakes) {
	text = quoteLeadingZeros(text)
	r := &jsonReader{loader: l, text: text, tokens: json.NewDecoder(strings.NewReader(text)), at: place{file, 1}}
	r.tokens.UseNumber()
	root, err := r.value(0)
	if deep, ok := errors.AsType[Mistakes](err); ok {
		return nil, deep
	}
	// The tokenizer neither places its errors exactly nor sees text after the value.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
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
	return placeOf(file, string(text), offset).mistake("the file is not valid JSON at column %d: %s", column, cause)
}

func (r *jsonReader) next() (json.Token, error) {
	token, err := r.tokens.Token()
	end := r.tokens.InputOffset()
	r.at.line += strings.Count(r.text[r.counted:end], "\n")
	r.counted = end
	return token, err
}

func (r *jsonReader) value(depth int) (*node, error) {
	token, err := r.next()
	switch {
	case err != nil:
		return nil, err
	case depth >= schema.MaxDepth:
		return nil, tooDeep(r.at)
	case token == json.Delim('{'):
		return r.object(depth)
	case token == json.Delim('['):
		return r.list(depth)
	}
	return &node{place: r.at, scalar: token}, nil
}

func (r *jsonReader) object(depth int) (*node, error) {
	object := newObject(r.at)
	for r.tokens.More() {
		token, err := r.next()
		if err != nil {
			return nil, err
		}
		name, _ := token.(string) // the tokenizer allows nothing else here
		at := r.at
		value, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		r.add(object, name, value.movedTo(at))
	}
	_, err := r.next()
	return object, err
}

func (r *jsonReader) list(depth int) (*node, error) {
	list := newList(r.at)
	for r.tokens.More() {
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		list.items = append(list.items, item)
	}
	_, err := r.next()
	return list, err
}
