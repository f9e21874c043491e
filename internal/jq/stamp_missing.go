package jq

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"source-sqs/internal/reject"
)

const nullOrMissing = "null or missing"

// requirementsOf returns the paths that a key, time or version needs. It accepts nil.
func requirementsOf(e *expression) []*requirement {
	if e == nil {
		return nil
	}
	return addRequirements(nil, "", e.trace, false)
}

// withMissingPath has a rejection name the path that the document lacks. The input is the document before the transform.
func withMissingPath(err error, required []*requirement, input, document []byte) error {
	rejection, ok := errors.AsType[*reject.Error](err)
	for _, r := range required {
		if !ok || r.presenceIn(document) != lacked {
			continue
		}
		fix := r.likelyFix(input, document)
		if strings.HasPrefix(rejection.Reason, "the result is "+nullOrMissing) {
			return rejectf("the result is %s, because the document has no %s: %s", nullOrMissing, r.paths[0], cmp.Or(fix, "correct the path, or send that field in every document"))
		}
		if fix != "" {
			rejection.Reason += fmt.Sprintf("; the document has no %s: %s", r.paths[0], fix)
			break
		}
	}
	return err
}

// checkNullInKey keeps a mistyped path, as in .ID | tostring, from giving every document the key "null".
func (p *Program) checkNullInKey(key string, document []byte) error {
	if !strings.Contains(key, "null") {
		return nil
	}
	for _, r := range p.keyPaths {
		if r.presenceIn(document) != lacked {
			continue
		}
		if near := nearMiss(r.paths[0], document); near != nil {
			return rejectf("the result has the text null, because the document has no %s: did you mean %s? Correct it or, if the field is usually absent, write %[1]s?", r.paths[0], near)
		}
	}
	return nil
}
