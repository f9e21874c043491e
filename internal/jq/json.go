package jq

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	segmentio "github.com/segmentio/encoding/json"

	"source-sqs/internal/jsonwalk"
)

const (
	maxDepth       = 127 // the deepest document that Flow always takes
	maxResultBytes = 32 << 20
)

// decode reads the value at the start of compact, valid JSON. It checks nothing and
// copies the text only once, which makes it several times faster than a general decoder.
func decode(text string) (value any, rest string) {
	switch text[0] {
	case '"':
		return decodeString(text)
	case '{':
		object := map[string]any{}
		for text = text[1:]; text[0] != '}'; text = strings.TrimPrefix(text, ",") {
			name, rest := decodeString(text)
			object[name], text = decode(rest[1:])
		}
		return object, text[1:]
	case '[':
		array := []any{}
		for text = text[1:]; text[0] != ']'; text = strings.TrimPrefix(text, ",") {
			value, text = decode(text)
			array = append(array, value)
		}
		return slices.Clip(array), text[1:]
	case 't':
		return true, text[len("true"):]
	case 'f':
		return false, text[len("false"):]
	case 'n':
		return nil, text[len("null"):]
	}
	end := 1
	for end < len(text) && text[end] != ',' && text[end] != ']' && text[end] != '}' {
		end++
	}
	return json.Number(text[:end]), text[end:]
}

func decodeString(text string) (value, rest string) {
	end := 1 + strings.IndexByte(text[1:], '"')
	if strings.IndexByte(text[:end], '\\') < 0 {
		return text[1:end], text[end+1:]
	}
	for end = 1; text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	return string(jsonwalk.Unquote([]byte(text[:end+1]))), text[end+1:]
}

// appendValue encodes a value whose parent is at depth, and rejects what Flow would refuse.
func (b *budget) appendValue(dst []byte, value any, depth int) (_ []byte, err error) {
	switch value := value.(type) {
	case nil:
		dst = append(dst, "null"...)
	case int:
		dst = strconv.AppendInt(dst, int64(value), 10)
	case bool:
		dst = strconv.AppendBool(dst, value)
	case string:
		if err := b.checkResult(len(dst) + len(value)); err != nil {
			return nil, err
		}
		dst = appendString(dst, value)
	case []any:
		if depth == maxDepth {
			return nil, resultTooDeep()
		}
		dst = append(dst, '[')
		for i, element := range value {
			if i > 0 {
				dst = append(dst, ',')
			}
			if dst, err = b.appendValue(dst, element, depth+1); err != nil {
				return nil, err
			}
		}
		dst = append(dst, ']')
	case map[string]any:
		if depth == maxDepth {
			return nil, resultTooDeep()
		}
		if dst, err = b.appendMembers(append(dst, '{'), value, depth+1); err != nil {
			return nil, err
		}
		dst = append(dst, '}')
	default:
		text, _ := scalarText(value)
		if _, err := strconv.ParseFloat(text, 64); err != nil || !json.Valid([]byte(text)) {
			return nil, rejectf("the result has a number that is NaN or beyond the range of a 64-bit float")
		}
		dst = append(dst, text...)
	}
	return dst, b.checkResult(len(dst))
}

func (b *budget) appendMembers(dst []byte, object map[string]any, depth int) (_ []byte, err error) {
	names := slices.AppendSeq(make([]string, 0, len(object)), maps.Keys(object))
	slices.Sort(names)
	for _, name := range names {
		// Replacing the invalid bytes could make two names the same.
		if !utf8.ValidString(name) {
			return nil, rejectf("the result has a field name that is not valid UTF-8")
		}
		if dst, err = b.appendValue(appendName(dst, name), object[name], depth); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func resultTooDeep() error {
	return rejectf("the result is nested deeper than the limit of %d levels", maxDepth)
}

func appendName(dst []byte, name string) []byte {
	return append(appendString(appendComma(dst), name), ':')
}

func appendRawMember(dst, name, value []byte) []byte {
	return append(append(append(appendComma(dst), name...), ':'), value...)
}

func appendComma(dst []byte) []byte {
	if bytes.HasSuffix(dst, []byte("{")) {
		return dst
	}
	return append(dst, ',')
}

// appendString replaces invalid UTF-8 with U+FFFD, as jq does.
func appendString(dst []byte, text string) []byte {
	// A string always encodes.
	dst, _ = segmentio.Append(dst, text, 0)
	return dst
}
