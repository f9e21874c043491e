package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

// Limits on what [Parse] reads.
const (
	MaxBytes = 1 << 20
	MaxDepth = 32

	// maxNumber bounds a number's length, and maxExponent its scale: the validator's arithmetic is exact.
	maxNumber   = 64
	maxExponent = 3
)

// A reader builds the tree of a JSON text, and finds what plain decoding hides: depth and repeated fields.
// It reads what Flow sends, which must be strict JSON and has no useful line numbers. Package config
// has its own reader for files that people write.
type reader struct {
	tokens   *json.Decoder
	problems Problems
}

// read returns the tree and its repeated fields, or an error if there is no tree to check.
func read(data []byte) (tree any, repeats Problems, err error) {
	if len(data) > MaxBytes {
		return nil, nil, Problems{{Text: fmt.Sprintf("is larger than the limit of %d MiB", MaxBytes>>20)}}
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if len(bytes.TrimSpace(data)) == 0 {
		return map[string]any{}, nil, nil
	}
	r := reader{tokens: json.NewDecoder(bytes.NewReader(data))}
	r.tokens.UseNumber()
	tree, err = r.value(nil)
	if limit, ok := errors.AsType[Problems](err); ok {
		return nil, nil, limit
	}
	// The tokenizer neither places its errors exactly nor sees text after the value.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, nil, malformed(data[:max(syntax.Offset-1, 0)])
	}
	return tree, r.problems, err
}

// malformed places a syntax error by the text before it. The library's own wording quotes the input.
func malformed(before []byte) Problems {
	line, column := 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')
	return Problems{{Text: fmt.Sprintf("is not valid JSON in UTF-8: see line %d, column %d", line, column)}}
}

func (r *reader) value(path Path) (any, error) {
	if len(path) >= MaxDepth {
		return nil, Problems{{Text: fmt.Sprintf("is nested deeper than the limit of %d levels", MaxDepth)}}
	}
	token, err := r.tokens.Token()
	switch token {
	case json.Delim('{'):
		return r.object(path)
	case json.Delim('['):
		return r.array(path)
	}
	if number, ok := token.(json.Number); ok && outOfRange([]byte(number)) {
		return nil, Problems{{path, "is a number out of range: if it is text, put it in quotes"}}
	}
	return token, err
}

func (r *reader) object(path Path) (any, error) {
	object := map[string]any{}
	for r.tokens.More() {
		token, err := r.tokens.Token()
		if err != nil {
			return nil, err
		}
		name, _ := token.(string) // the tokenizer allows nothing else here
		if _, repeated := object[name]; repeated {
			r.problems = append(r.problems, Problem{path.with(name), "is given more than once: keep one"})
		}
		if object[name], err = r.value(path.with(name)); err != nil {
			return nil, err
		}
	}
	_, err := r.tokens.Token()
	return object, err
}

func (r *reader) array(path Path) (any, error) {
	array := []any{}
	for r.tokens.More() {
		item, err := r.value(path.with(strconv.Itoa(len(array))))
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := r.tokens.Token()
	return array, err
}

func outOfRange(number []byte) bool {
	_, exponent, _ := bytes.Cut(bytes.ToLower(number), []byte("e"))
	return len(number) > maxNumber || len(bytes.TrimLeft(exponent, "+-0")) > maxExponent
}
