package jq

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

const maxExpressionBytes = 64 << 10

// Check reports the first mistake in the expression of an option or flag. The error continues a sentence that starts with that name.
func Check(option, expression string) error {
	_, err := compile(strings.TrimPrefix(option, "--"), expression)
	return err
}

func compile(stage, text string) (*expression, error) {
	if len(text) > maxExpressionBytes {
		return nil, fmt.Errorf("is longer than the limit of %d KiB", maxExpressionBytes>>10)
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if at := strings.Index(text, guardPrefix); at >= 0 {
		return nil, mistake(text, at, fmt.Errorf("names that start with %s are reserved", guardPrefix))
	}
	query, err := parse(text)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, mistake(text, syntax.Offset-len(syntax.Token), err)
	} else if err != nil {
		return nil, mistake(text, locate(text, err), withFieldHint(stage, text, err))
	}
	if readsFieldOfError(query) {
		return nil, errors.New("calls the function error, which always fails: for the field, write .error")
	}
	if err := checkRegexps(text, query); err != nil {
		return nil, err
	}
	if err := checkConditions(query, stage == "filter" || stage == "deleteWhen"); err != nil {
		return nil, err
	}
	constant, quoted := isConstant(query), hasText(query) // before the guards change it
	e := &expression{fields: usedFields(query), trace: traceQuery(query)}
	if stage == "transform" {
		if err := checkMetaEdits(e.trace.edits); err != nil {
			return nil, err
		}
	}
	if e.query, err = addGuards(query); err != nil {
		return nil, mistake(text, 0, err)
	}
	if err := e.compile(); err != nil {
		return nil, mistake(text, 0, err)
	}
	if constant {
		if err := checkConstant(stage, e, quoted); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// parse also checks that every name is defined and allowed.
func parse(text string) (*gojq.Query, error) {
	query, err := gojq.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(query.Imports) > 0 {
		return nil, errors.New("import and include are not available, because expressions cannot read files")
	}
	defined := definedNames(query)
	visit(query, func(call *gojq.Func) {
		if err == nil && !defined[signature(call.Name, len(call.Args))] && isUnavailable(call.Name) {
			err = fmt.Errorf("expressions can use only the document, whose fields start with a dot, so this is not available: %s", call.Name)
		}
	})
	if err != nil {
		return nil, err
	}
	_, err = gojq.Compile(query, gojq.WithFunction("sha256", 0, 0, hashSHA256))
	return query, err
}

// withFieldHint says what a bare word was probably meant to be. A stage that must read the document
// is offered text only to compare a field with.
func withFieldHint(stage, text string, err error) error {
	match := undefinedWord.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	word := match[1]
	isCondition := stage == "filter" || stage == "deleteWhen"
	isOperand := isCondition && regexp.MustCompile(`\.\w.*[=(]\s*`+word+`\b`).MatchString(text) // as in .kind == order
	if !isOperand && (isCondition || stage == "key" || stage == "time" || stage == "version") {
		return fmt.Errorf("%w: write .%s for a field", err, word)
	}
	return fmt.Errorf("%w: write .%s for a field, or %[2]q for text", err, word)
}

// readsFieldOfError finds error.type, which is valid jq but can only be a mistake for .error.type.
func readsFieldOfError(query *gojq.Query) (found bool) {
	if definedNames(query)[signature("error", 0)] {
		return false
	}
	visit(query, func(term *gojq.Term) {
		if f := term.Func; f != nil && f.Name == "error" && len(f.Args) == 0 && len(term.SuffixList) > 0 && term.SuffixList[0].Index != nil {
			found = true
		}
	})
	return found
}

func isUnavailable(name string) bool {
	switch name {
	case "env", "$ENV", "input", "inputs", "input_filename", "input_line_number", "debug", "stderr", "halt", "halt_error", "modulemeta":
		return true
	}
	return strings.HasPrefix(name, "_") // gojq's internals, which have no guards
}

var (
	undefinedWord = regexp.MustCompile(`^function not defined: (\w+)/0$`)
	nameInError   = regexp.MustCompile(`: ([$@]?[\w:]+)(/\d+)?$`)
	nameInText    = regexp.MustCompile(`[$@.]?[\w]+(::\w+)?`)
)

// locate finds the name that an error is about, since gojq keeps no positions after parsing.
// The same word may be in a string, a comment or a valid call, so each occurrence
// is renamed in turn, until the error is about the new name.
func locate(text string, err error) int {
	const suffix, maxTries = "_renamed", 100
	match := nameInError.FindStringSubmatch(err.Error())
	if match == nil {
		return len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	}
	name, arity, tries, first := match[1], match[2], 0, -1
	for _, span := range nameInText.FindAllStringIndex(text, -1) {
		if text[span[0]:span[1]] != name {
			continue
		}
		if tries++; tries > maxTries {
			break
		}
		if _, err := parse(text[:span[1]] + suffix + text[span[1]:]); err == nil || !strings.Contains(err.Error(), name+suffix+arity) {
			continue
		}
		// A name may be defined in one scope and not in another: prefer the use whose removal ends the error.
		if _, without := parse(text[:span[0]] + "null" + text[span[1]:]); without == nil || without.Error() != err.Error() {
			return span[0]
		}
		if first < 0 {
			first = span[0]
		}
	}
	return max(0, first, strings.Index(text, name))
}

func mistake(text string, offset int, cause error) error {
	before := text[:max(0, min(offset, len(text)))]
	line := 1 + strings.Count(before, "\n")
	position := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return fmt.Errorf("has a mistake at line %d, position %d: %w", line, position, cause)
}
