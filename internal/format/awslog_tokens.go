package format

import (
	"bytes"
	"errors"
)

var (
	errOpenQuote   = errors.New("has a quote that is not closed")
	errOpenBracket = errors.New("has a bracket that is not closed")
)

// An enclosure is the character that may open a token with spaces in it.
type enclosure byte

const (
	unenclosed enclosure = 0
	quotes     enclosure = '"'
	brackets   enclosure = '['
)

// logTokens cuts a line of any of AWS's logs into its values.
type logTokens struct {
	rest []byte // nil after the last token
	tabs bool   // each tab separates two tokens; otherwise each run of spaces does
}

// next returns the next token without its enclosure, or nil at the end of the line.
func (t *logTokens) next(open enclosure) (token []byte, err error) {
	if t.tabs {
		return t.cut('\t'), nil
	}
	for len(t.rest) > 0 && t.rest[0] == ' ' {
		t.rest = t.rest[1:]
	}
	switch {
	case len(t.rest) == 0:
		return nil, nil
	case open == unenclosed || t.rest[0] != byte(open):
		return t.cut(' '), nil
	case open == quotes:
		return t.quoted()
	}
	if t.rest = t.rest[1:]; bytes.IndexByte(t.rest, ']') < 0 {
		return nil, errOpenBracket
	}
	return t.cut(']'), nil
}

func (t *logTokens) cut(separator byte) (token []byte) {
	if i := bytes.IndexByte(t.rest, separator); i >= 0 {
		token, t.rest = t.rest[:i], t.rest[i+1:]
	} else {
		token, t.rest = t.rest, nil
	}
	return token
}

func (t *logTokens) quoted() ([]byte, error) {
	text := t.rest[1:]
	for end := nextQuote(text, 0); end >= 0; {
		following := nextQuote(text, end+1)
		if closes(text, end, following) {
			t.rest = text[end+1:]
			return unescapeLogText(text[:end]), nil
		}
		end = following
	}
	return nil, errOpenQuote
}

func nextQuote(text []byte, from int) int {
	if i := bytes.IndexByte(text[from:], '"'); i >= 0 {
		return from + i
	}
	return -1
}

// closes reports whether the quote at end closes its token. Not every log escapes the quotes and backslashes
// that a client sends, so the test is that the following quote, if any, can open another token.
func closes(text []byte, end, following int) bool {
	switch {
	case !endsToken(text, end):
		return false
	case following < 0:
		return true
	case text[following-1] != ' ':
		return false
	}
	backslashes := end - len(bytes.TrimRight(text[:end], `\`))
	return backslashes%2 == 0 || !endsToken(text, following)
}

func endsToken(text []byte, i int) bool { return i+1 == len(text) || text[i+1] == ' ' }

// unescapeLogText restores quotes and backslashes. Other escapes stay, as they may stand for bytes that are not text.
func unescapeLogText(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for len(text) > 0 {
		c, size := text[0], 1
		switch {
		case bytes.HasPrefix(text, []byte(`\"`)), bytes.HasPrefix(text, []byte(`\\`)):
			c, size = text[1], 2
		case bytes.HasPrefix(text, []byte(`\x22`)):
			c, size = '"', 4
		case bytes.HasPrefix(text, []byte(`\x5c`)), bytes.HasPrefix(text, []byte(`\x5C`)):
			size = 4
		}
		plain, text = append(plain, c), text[size:]
	}
	return plain
}
