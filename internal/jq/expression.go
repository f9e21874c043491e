package jq

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync/atomic"

	"source-sqs/internal/reject"

	"github.com/itchyny/gojq"
)

const (
	maxDetailBytes  = 1024
	maxPatternBytes = 8 << 20
)

type expression struct {
	query  *gojq.Query // with guards
	fields fieldSet
	trace  *trace

	code         atomic.Pointer[gojq.Code]
	patternBytes atomic.Int64 // in the code's cache of regular expressions
}

func (e *expression) compile() error {
	code, err := gojq.Compile(e.query, append(guardFunctions(),
		gojq.WithVariables([]string{budgetVariable}), gojq.WithFunction("sha256", 0, 0, hashSHA256))...)
	if err == nil {
		e.code.Store(code)
		e.patternBytes.Store(0)
	}
	return err
}

// first returns the expression's first output for a document.
func (e *expression) first(b *budget, document []byte) (value any, found bool, err error) {
	// Only compiling again empties the cache.
	if e.patternBytes.Load() > maxPatternBytes {
		if err := e.compile(); err != nil {
			return nil, false, evaluationError(err.Error())
		}
	}
	if err := b.start(e.code.Load(), document, e.fields); err != nil {
		return nil, false, err
	}
	return e.next(b)
}

// anyTrue reports whether an output is neither false nor null. It stops at the first that is.
func (e *expression) anyTrue(b *budget, document []byte) (bool, error) {
	value, found, err := e.first(b, document)
	for found && (value == nil || value == false) {
		value, found, err = e.next(b)
	}
	return found, err
}

// only is like first, but rejects a second output.
func (e *expression) only(b *budget, document []byte) (value any, found bool, err error) {
	if value, found, err = e.first(b, document); err != nil || !found {
		return nil, false, err
	}
	_, more, err := e.next(b)
	if more {
		return nil, false, rejectf("the expression gives more than one result; it must give one")
	}
	return value, true, err
}

func (e *expression) next(b *budget) (value any, found bool, err error) {
	defer func() {
		// A bug in gojq must not end the capture.
		if cause := recover(); cause != nil {
			value, found, err = nil, false, evaluationError(fmt.Sprint(cause))
		}
	}()
	value, found = b.outputs.Next()
	if b.patternBytes > 0 {
		e.patternBytes.Add(int64(b.patternBytes))
		b.patternBytes = 0
	}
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
	return &reject.Error{Reason: "the expression raised an error", Detail: strings.Clone(strings.ToValidUTF8(message, ""))}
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
