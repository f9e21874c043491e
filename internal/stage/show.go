package stage

import (
	"slices"

	"source-sqs/internal/fieldname"
	"source-sqs/spec"
)

// HasMask reports whether the binding, or a sink that it feeds, has a mask.
func (s *Stages) HasMask() bool {
	return s.mask != nil || slices.ContainsFunc(s.routes, func(to *route) bool { return to.mask != nil })
}

// Showable returns a result's document as it may be printed, which is after the masks of all its sinks too.
// It returns nil if the document may hold a masked value that cannot be removed.
func (s *Stages) Showable(result *Result) []byte {
	if result.Rejection != nil && NeedsMessage(result.Rejection.Stage) && s.HasMask() {
		return nil
	}
	doc, masked := result.Document, s.mask.list()
	for _, to := range s.routes {
		if to.mask == nil {
			continue
		}
		var err error
		if doc, err = to.mask.remaining(&Stored{Masked: masked}).applyToKeyed(nil, doc, result.UserKey, ""); err != nil {
			return nil
		}
		masked = slices.Concat(masked, to.mask.list())
	}
	return doc
}

// MaskMatches reports whether a name of the binding's mask has hidden anything in a result.
func (s *Stages) MaskMatches(result *Result, name string) bool {
	if result.unmasked == nil {
		return false
	}
	only := mask{rules: []maskRule{{name: fieldname.NewPattern(spec.MaskedField(name))}}}
	return only.changes(result.unmasked)
}
