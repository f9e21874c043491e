package jq

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

const (
	// maxKeyBytes is the longest document ID that OpenSearch takes.
	maxKeyBytes = 512
	// minMilliseconds tells the units apart: as seconds it is in the year 5138, and as milliseconds in 1973.
	minMilliseconds = 1e11
)

// stamp adds a member to _meta, which ends the document.
func stamp(document []byte, name, value string) []byte {
	document = appendName(document[:len(document)-len("}}")], name)
	return append(appendString(document, value), "}}"...)
}

func toKey(value any) (string, error) {
	key, ok := scalarText(value)
	switch {
	case !ok:
		return "", reject("the result is %s; it must be a string or a number", describe(value))
	case key == "":
		return "", reject("the result is an empty string, which cannot be a key")
	case len(key) > maxKeyBytes:
		return "", reject("the result is longer than the limit of %d bytes; shorten it with sha256", maxKeyBytes)
	case !utf8.ValidString(key):
		return "", reject("the result is not valid UTF-8; encode it with @base64")
	}
	return key, nil
}

func toTime(value any) (time.Time, error) {
	text, ok := scalarText(value)
	if !ok {
		return time.Time{}, reject("the result is %s; it must be an RFC 3339 time, or seconds or milliseconds since 1970", describe(value))
	}
	t, ok := parseTime(text)
	// The zero Time stands for no time in a Result.
	if t = t.UTC(); !ok || !t.After(time.Time{}) || t.Year() > 9999 {
		return time.Time{}, &Error{
			Reason: "the result is not an RFC 3339 time, or seconds or milliseconds since 1970, within the years 0001 to 9999",
			Detail: "the result is " + gojq.Preview(value),
		}
	}
	return t, nil
}

// parseTime also takes a number in a string, as many producers write it.
func parseTime(text string) (time.Time, bool) {
	const maxLength = 64
	if len(text) > maxLength {
		return time.Time{}, false
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		// RFC 3339 allows lower case, and a space for the T.
		t, err := time.Parse(time.RFC3339, strings.ToUpper(strings.Replace(text, " ", "T", 1)))
		return t, err == nil
	}
	if math.Abs(number) > 1e15 || !json.Valid([]byte(text)) {
		return time.Time{}, false
	}
	if math.Abs(number) < 1e-9 {
		return time.Unix(0, 0), true
	}
	unit := time.Second
	if math.Abs(number) >= minMilliseconds {
		unit = time.Millisecond
	}
	// A float64 would change the digits of the fraction.
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		return time.Time{}, false
	}
	total := new(big.Int).Mul(exact.Num(), big.NewInt(int64(unit)))
	seconds, nanoseconds := total.Div(total, exact.Denom()).DivMod(total, big.NewInt(int64(time.Second)), new(big.Int))
	return time.Unix(seconds.Int64(), nanoseconds.Int64()), true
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
