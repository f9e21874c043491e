package jq

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"
)

const maxDetailBytes = 1024

type expression struct {
	code   *gojq.Code
	fields fieldSet
}

// first returns the expression's first output for a document.
func (e *expression) first(b *budget, document []byte) (value any, found bool, err error) {
	if err := b.start(e.code, document, e.fields); err != nil {
		return nil, false, err
	}
	return next(b)
}

// only is like first, but rejects a second output.
func (e *expression) only(b *budget, document []byte) (value any, found bool, err error) {
	if value, found, err = e.first(b, document); err != nil || !found {
		return nil, false, err
	}
	_, more, err := next(b)
	if more {
		return nil, false, reject("the expression gives more than one result; it must give one")
	}
	return value, true, err
}

func next(b *budget) (value any, found bool, err error) {
	defer func() {
		// A bug in gojq must not end the capture.
		if cause := recover(); cause != nil {
			value, found, err = nil, false, evaluationError(fmt.Sprint(cause))
		}
	}()
	value, found = b.outputs.Next()
	if b.err != nil {
		return nil, false, b.err
	}
	if err, ok := value.(error); ok {
		return nil, false, evaluationError(err.Error())
	}
	return value, found, nil
}

// evaluationError keeps gojq's message out of Reason, because it quotes values.
func evaluationError(message string) error {
	message = message[:min(len(message), maxDetailBytes)]
	return &Error{Reason: "the expression raised an error", Detail: strings.Clone(strings.ToValidUTF8(message, ""))}
}

func hashSHA256(value any, _ []any) any {
	if value == nil {
		return nil
	}
	text, ok := scalarText(value)
	if !ok {
		return fmt.Errorf("sha256 needs a string or a number, not %s; use tojson first", describe(value))
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
