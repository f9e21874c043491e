package jq

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"

	"source-sqs/internal/reject"
	"source-sqs/internal/timestamp"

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
		gojq.WithVariables([]string{budgetVariable}), gojq.WithFunction("sha256", 0, 0, hashSHA256), gojq.WithFunction("_strptime", 1, 1, strptime))...)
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
			return nil, false, evaluationError(err)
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
			value, found, err = nil, false, evaluationError(fmt.Errorf("%v", cause))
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
		return nil, false, evaluationError(err)
	}
	return value, found, nil
}

// typeError captures gojq's own words in a message, and skips the values, which are in parentheses.
var typeError = regexp.MustCompile(strings.ReplaceAll(
	`^(?:((?:cannot|expected) [a-z ]+)|(\w+)(?:\(.*\))?( cannot be applied to)):( TYPE)(?:(?: \(.*\))?( and TYPE))?(?: \(.*\))?$`,
	"TYPE", "(?:null|boolean|number|string|array|object)"))

const raisedPrefix = "the expression raised an error: "

// IsPathError reports whether an expression failed because a path led into a value of another type.
func IsPathError(e *reject.Error) bool {
	return strings.HasPrefix(e.Reason, raisedPrefix+"expected an ")
}

// evaluationError keeps gojq's message out of Reason, because it quotes values.
func evaluationError(err error) error {
	message, kind := err.Error(), "its dead letter's detail has it, or peek --explain if the message is still queued"
	message = message[:min(len(message), maxDetailBytes)]
	if own, ok := errors.AsType[*reject.Error](err); ok {
		kind, message = own.Reason, ""
	} else if words := typeError.FindStringSubmatch(message); words != nil {
		kind = strings.Join(words[1:], "")
	}
	return &reject.Error{Reason: raisedPrefix + kind, Detail: strings.Clone(strings.ToValidUTF8(message, ""))}
}

func hashSHA256(value any, _ []any) any {
	if value == nil {
		return nil
	}
	text, ok := scalarText(value)
	if !ok {
		return rejectf("sha256 needs a string or a number, not %s; use tojson first", describe(value))
	}
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// strptime returns the same array as jq's.
func strptime(value any, args []any) any {
	text, isText := value.(string)
	format, isFormat := args[0].(string)
	if !isText || !isFormat {
		return rejectf("strptime needs a string and a format, not %s and %s", describe(value), describe(args[0]))
	}
	t, err := timestamp.ParseFormat(text, format)
	if err != nil {
		return rejectf("the input of strptime %v", err)
	}
	t = t.UTC()
	seconds := float64(t.Second()) + float64(t.Nanosecond())/1e9
	return []any{t.Year(), int(t.Month()) - 1, t.Day(), t.Hour(), t.Minute(), seconds, int(t.Weekday()), t.YearDay() - 1}
}
