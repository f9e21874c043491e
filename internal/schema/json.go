package schema

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// ReadJSON builds the tree of a file's text. It leaves each field to add, since plain decoding hides a repeated one.
// Its error is a [DepthError], or a [json.SyntaxError], whose wording quotes the input.
func ReadJSON(file, text string, add func(object *Node, field Path, value *Node)) (*Node, error) {
	r := jsonReader{text: text, tokens: json.NewDecoder(strings.NewReader(text)), at: Place{file, 1}, add: add}
	r.tokens.UseNumber()
	root, err := r.value(nil)
	if errors.As(err, new(DepthError)) {
		return nil, err
	}
	// The tokenizer neither places its errors exactly nor sees text after the value.
	return root, json.Unmarshal([]byte(text), new(json.RawMessage))
}

type jsonReader struct {
	text    string
	tokens  *json.Decoder
	at      Place // of the last token
	counted int64 // how much of the text that covers
	add     func(*Node, Path, *Node)
}

func (r *jsonReader) next() (json.Token, error) {
	token, err := r.tokens.Token()
	end := r.tokens.InputOffset()
	r.at.Line += strings.Count(r.text[r.counted:end], "\n")
	r.counted = end
	return token, err
}

func (r *jsonReader) value(path Path) (*Node, error) {
	token, err := r.next()
	switch {
	case err != nil:
		return nil, err
	case len(path) >= MaxDepth:
		return nil, DepthError{r.at}
	case token == json.Delim('{'):
		return r.object(path)
	case token == json.Delim('['):
		return r.list(path)
	}
	return &Node{Place: r.at, Scalar: token}, nil
}

func (r *jsonReader) object(path Path) (*Node, error) {
	object := NewObject(r.at)
	for r.tokens.More() {
		token, err := r.next()
		if err != nil {
			return nil, err
		}
		name, _ := token.(string) // the tokenizer allows nothing else here
		at, field := r.at, path.with(name)
		value, err := r.value(field)
		if err != nil {
			return nil, err
		}
		r.add(object, field, value.MovedTo(at))
	}
	_, err := r.next()
	return object, err
}

func (r *jsonReader) list(path Path) (*Node, error) {
	list := NewList(r.at)
	for r.tokens.More() {
		item, err := r.value(path.with(strconv.Itoa(len(list.Items))))
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, item)
	}
	_, err := r.next()
	return list, err
}
