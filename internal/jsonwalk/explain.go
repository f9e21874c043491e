package jsonwalk

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"
)

var (
	// ErrTooDeep is the error of JSON that is nested beyond encoding/json's limit.
	ErrTooDeep = errors.New("the JSON is nested more than 10,000 levels deep")
	// ErrCutShort is the error of JSON that stops before its value is complete.
	ErrCutShort = errors.New("the JSON ends too soon")
)

// ExplainError rewords an error from decoding text. It returns any other error, or nil, as it is.
func ExplainError(text []byte, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCutShort
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return explainSyntax(text, syntax)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return explainMismatch(mismatch)
	}
	if errors.As(err, new(base64.CorruptInputError)) {
		return errors.New("a binary value is not base64")
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok { // which has no type of its own
		return fmt.Errorf("the field %.100s is unknown", name)
	}
	return err
}

// ErrorLine returns the number of the line that holds the byte at offset.
func ErrorLine(text []byte, offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

func explainSyntax(text []byte, err *json.SyntaxError) error {
	switch {
	case strings.Contains(err.Error(), "exceeded max depth"):
		return ErrTooDeep
	case strings.Contains(err.Error(), "unexpected end"), err.Offset < 1:
		return ErrCutShort
	}
	before := text[:err.Offset-1]
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	found, _ := utf8.DecodeRune(text[len(before):])
	return fmt.Errorf("unexpected %q at column %d", found, column)
}

func explainMismatch(err *json.UnmarshalTypeError) error {
	found := fmt.Sprintf("the %.40s", err.Value) // as in "number 1.5"
	switch err.Value {
	case "string", "number":
		found = "a " + err.Value
	case "array", "object":
		found = "an " + err.Value
	case "bool":
		found = "a boolean"
	}
	subject := "it"
	if err.Field != "" {
		subject = fmt.Sprintf("%q", err.Field[strings.LastIndexByte(err.Field, '.')+1:])
	}
	return fmt.Errorf("%s has %s where %s is expected", subject, found, describe(err.Type))
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return "a string of base64"
		}
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "another kind of value"
	}
}
