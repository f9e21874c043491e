package send

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"source-sqs/internal/format"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
)

// The caller prefixes the errors of this file with a subject, such as "line 7".

// A formatError applies to the whole input, so there is no need to check the other lines.
type formatError struct{ error }

// checkText rejects text that SQS does not allow in a body or an attribute.
func checkText(text []byte) error {
	if packing := format.PackingOf(text); packing != format.Plain {
		return formatError{fmt.Errorf("is %s data, not text: unpack it first", packing)}
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return formatError{errors.New("has a NUL byte, as binary data, UTF-32 and UTF-16 with no byte order mark do: save text as UTF-8, and encode other data as base64")}
	}
	for at := 0; at < len(text); {
		if ' ' <= text[at] && text[at] < utf8.RuneSelf {
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		switch {
		case r == utf8.RuneError && size == 1:
			return fmt.Errorf("is not UTF-8 (byte %d is 0x%02X): save Latin-1 or other text as UTF-8, and encode binary data as base64", at+1, text[at])
		case sqsmodel.Forbidden(r):
			return fmt.Errorf("has the character %U at byte %d, which SQS refuses: remove it, or escape it", r, at+1)
		}
		at += size
	}
	return nil
}

var errJoined = errors.New("has a byte order mark in its middle, as when a file with no last newline is joined to another: put a line break in its place")

// checkJSON refuses all but one JSON value. Package jsontext bounds its nesting.
func checkJSON(text []byte) error {
	if jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) { // as json.Valid, but quicker
		return nil
	}
	const orText = "or pass --content-type text/plain"
	switch err := jsonwalk.ExplainError(text, json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))); {
	case bytes.Contains(text, []byte(byteOrderMark)):
		return errJoined
	case errors.Is(err, jsonwalk.ErrCutShort):
		return formatError{errors.New("is only the start of a JSON value, cut short or pretty-printed: put each message on one line, as jq -c does, " + orText)}
	case errors.Is(err, io.EOF):
		return errors.New("is blank, which is not JSON: give it a value, " + orText)
	case err == nil:
		return errors.New("has more text after its JSON value: give each message a line of its own with no comma after it, " + orText)
	case errors.Is(err, jsonwalk.ErrTooDeep):
		return errors.New("is JSON of more than 10,000 levels: flatten it, " + orText)
	default:
		return fmt.Errorf("is not JSON (%w): fix it, %s", err, orText)
	}
}

// checkToken rejects an invalid group or deduplication ID.
func checkToken(token string) error {
	if !sqsmodel.IsToken(token) {
		return fmt.Errorf("must be 1 to %d ASCII letters, digits and punctuation marks with no space, not %.40q", sqsmodel.MaxTokenBytes, token)
	}
	return nil
}
