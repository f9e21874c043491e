package jq

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"source-sqs/internal/reject"
	"source-sqs/internal/timestamp"
)

// maxKeyBytes is the longest document ID that OpenSearch takes.
const maxKeyBytes = 512

// stamp adds a member to _meta, which ends the document.
func stamp(document []byte, name, value string) []byte {
	document = appendName(document[:len(document)-len("}}")], name)
	return append(appendString(document, value), "}}"...)
}

func toKey(value any) (string, error) {
	key, ok := scalarText(value)
	switch {
	case !ok:
		return "", rejectf("the result is %s; it must be a string or a number", describe(value))
	case key == "":
		return "", rejectf("the result is an empty string, which cannot be a key")
	case len(key) > maxKeyBytes:
		return "", rejectf("the result is longer than the limit of %d bytes; shorten it with sha256", maxKeyBytes)
	case !utf8.ValidString(key):
		return "", rejectf("the result is not valid UTF-8; encode it with @base64")
	}
	return key, nil
}

func toTime(value any) (time.Time, error) {
	text, ok := scalarText(value)
	if !ok {
		return time.Time{}, rejectf("the result is %s; it must be a time, as a string or a number", describe(value))
	}
	t, err := timestamp.Parse(text)
	if err == nil && t.IsZero() { // which stands for no time in a Result
		err = errors.New("is the start of the year 1, which stands for no time")
	}
	if err != nil {
		return time.Time{}, &reject.Error{Reason: "the result " + err.Error(), Detail: "the result is " + gojq.Preview(value)}
	}
	return t, nil
}

// scalarText returns a string itself, or the text of a finite number.
func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return string(value), true
	case int:
		return strconv.Itoa(value), true
	case *big.Int:
		return value.String(), true
	case float64:
		text, err := json.Marshal(value)
		return string(text), err == nil
	}
	return "", false
}

// describe names the type of a value without quoting it.
func describe(value any) string {
	if number, ok := value.(float64); ok && (math.IsNaN(number) || math.IsInf(number, 0)) {
		return "NaN or infinite"
	}
	switch name := gojq.TypeOf(value); name {
	case "null":
		return "null or missing"
	case "array", "object":
		return "an " + name
	default:
		return "a " + name
	}
}
