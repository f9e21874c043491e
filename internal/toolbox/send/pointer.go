package send

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/go-openapi/jsonpointer"
)

// A pointer picks a group or deduplication ID out of each body.
type pointer struct {
	flag, text string
	path       jsonpointer.Pointer
}

// parsePointer returns nil for no text.
func parsePointer(flag, text string) (*pointer, error) {
	if text == "" {
		return nil, nil
	}
	path, err := jsonpointer.New(text)
	if err != nil {
		return nil, fmt.Errorf("%s must be a JSON pointer, such as /customer/id, not %.100q", flag, text)
	}
	return &pointer{flag, text, path}, nil
}

// pick returns the string, or the digits of the number, that p points at. The caller prefixes its errors with a subject.
func (p *pointer) pick(body []byte) (string, error) {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if !json.Valid(body) || decoder.Decode(&tree) != nil {
		return "", fmt.Errorf("is not JSON, which %s needs", p.flag)
	}
	var id string
	value, _, _ := p.path.Get(tree) // nil if there is none
	switch value := value.(type) {
	case string:
		id = value
	case json.Number:
		id = value.String()
	default:
		return "", fmt.Errorf("has no string or number at %.100q, which %s needs", p.text, p.flag)
	}
	if err := checkToken(id); err != nil {
		return "", fmt.Errorf("has an ID at %.100q that SQS refuses: it %w", p.text, err)
	}
	return id, nil
}
