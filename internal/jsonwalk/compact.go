package jsonwalk

import (
	"bytes"
	stdjson "encoding/json"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"
)

// AppendCompact appends a JSON value without its white space, for use inside _meta. It fails on what Flow
// would refuse: invalid UTF-8, a number beyond float64, a repeated name, or nesting of more than depth levels.
func AppendCompact(dst, value []byte, depth int) ([]byte, bool) {
	if !utf8.Valid(value) || !stdjson.Valid(value) {
		return dst, false
	}
	tokens := stdjson.NewDecoder(bytes.NewReader(value))
	tokens.UseNumber()
	return appendNext(dst, tokens, depth)
}

// appendNext appends the next value of tokens, whose syntax is known to be valid.
func appendNext(dst []byte, tokens *stdjson.Decoder, depth int) (_ []byte, ok bool) {
	token, _ := tokens.Token()
	opener, nested := token.(stdjson.Delim)
	if number, isNumber := token.(stdjson.Number); isNumber {
		_, err := number.Float64()
		return append(dst, number...), err == nil
	} else if !nested {
		dst, err := json.Append(dst, token, 0)
		return dst, err == nil
	}
	dst, ok = append(dst, byte(opener)), depth > 0
	seen := map[stdjson.Token]bool{}
	for separator := ""; ok && tokens.More(); separator = "," {
		dst = append(dst, separator...)
		if opener == '{' {
			name, _ := tokens.Token()
			if seen[name] {
				return dst, false
			}
			seen[name] = true
			dst = append(json.AppendEscape(dst, name.(string), 0), ':')
		}
		dst, ok = appendNext(dst, tokens, depth-1)
	}
	if !ok {
		return dst, false
	}
	closer, _ := tokens.Token()
	return append(dst, byte(closer.(stdjson.Delim))), true
}
