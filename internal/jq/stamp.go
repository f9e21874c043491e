package jq

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"source-sqs/internal/reject"
	"source-sqs/internal/timestamp"
)

// maxKeyBytes is the longest document ID that OpenSearch takes.
const maxKeyBytes = 512

// addStamps runs the stages that each add a member to _meta. The input is the document before the transform.
func (p *Program) addStamps(b *budget, r *Result, input []byte, fallbackKey string) (err error) {
	if p.key != nil {
		if r.Key, err = valueOf(b, p.key, r.Document, fallbackKey != "", toKey); err != nil {
			return inStage("key", withMissingPath(err, p.keyPaths, input, r.Document))
		}
		if err := p.checkNullInKey(r.Key, r.Document); err != nil {
			return inStage("key", err)
		}
		r.Key = cmp.Or(r.Key, fallbackKey)
		r.Document = stamp(r.Document, "key", r.Key)
	}
	if r.Time, err = valueOf(b, p.time, r.Document, fallbackKey != "", toTime); err != nil {
		return inStage("time", withMissingPath(err, p.timePaths, input, r.Document))
	} else if !r.Time.IsZero() {
		r.Document = stamp(r.Document, "time", r.Time.Format(time.RFC3339Nano))
	}
	if r.Version, err = valueOf(b, p.version, r.Document, fallbackKey != "", toVersion); err != nil {
		return inStage("version", withMissingPath(err, p.versionPaths, input, r.Document))
	} else if r.Version != "" {
		r.Document = stamp(r.Document, "version", r.Version)
	}
	if p.deleteWhen != nil {
		if r.Deleted, err = p.isDelete(b, input, r.Document); r.Deleted {
			r.Document = stamp(r.Document, "op", "d")
		}
	}
	return inStage("deleteWhen", err)
}

// valueOf converts the only result of an expression. It is the zero value if there is no expression, or an optional result is null.
func valueOf[T any](b *budget, e *expression, document []byte, optional bool, convert func(any) (T, error)) (zero T, _ error) {
	if e == nil {
		return zero, nil
	}
	value, _, err := e.only(b, document)
	if err != nil || value == nil && optional {
		return zero, err
	}
	return convert(value)
}

// stamp adds a member to _meta, which ends the document.
func stamp(document []byte, name, value string) []byte {
	document = appendName(document[:len(document)-len("}}")], name)
	return append(appendString(document, value), "}}"...)
}

func toKey(value any) (string, error) {
	key, ok := scalarText(value)
	if _, isString := value.(string); ok && !isString && len(key) <= maxKeyBytes {
		key = numberKey(key)
	}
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

// numberKey gives equal numbers the same text. It rounds nothing, which would give different numbers one key.
func numberKey(text string) string {
	if !strings.ContainsAny(text, ".eE") && text != "-0" {
		return text
	}
	if _, exponent, found := strings.Cut(strings.ToLower(text), "e"); found {
		if n, err := strconv.Atoi(exponent); err != nil || n < -maxKeyBytes || n > maxKeyBytes {
			return text // too long to write out
		}
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return text
	}
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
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
		return nullOrMissing
	case "array", "object":
		return "an " + name
	default:
		return "a " + name
	}
}
