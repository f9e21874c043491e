package stage

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"

	"source-sqs/internal/fieldname"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/reject"
	"source-sqs/spec"
)

// A mask drops or hashes fields by name, in any spelling and at any depth. A nil mask changes nothing.
type mask struct {
	rules []maskRule
	names []string
	key   []byte
}

type maskRule struct {
	name        fieldname.Pattern
	number      int // among the mask's rules
	hash        bool
	keepsHashes bool
	hashed      bool // the name as it is written was hashed earlier, and its other spellings may not have been
	typos       *typoWatch
}

func newMask(fields spec.Mask, key spec.Secret) (*mask, error) {
	if len(fields) == 0 {
		return nil, nil
	}
	m := &mask{key: []byte(key)}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		hash := fields[name] == spec.MaskHash
		if hash && key == "" {
			return nil, errors.New("mask needs maskKey to hash a field")
		}
		pattern := fieldname.NewPattern(spec.MaskedField(name))
		m.names, m.rules = append(m.names, pattern.String()), append(m.rules, maskRule{name: pattern, number: len(m.rules), hash: hash, typos: newTypoWatch(pattern)})
	}
	return m, nil
}

func (m *mask) list() []string {
	if m == nil {
		return nil
	}
	return m.names
}

func (m *mask) covers(name string) bool { return m != nil && m.find([]byte(name)) != nil }

// find returns the rule that matches a name most closely, or nil.
func (m *mask) find(name []byte) (rule *maskRule) {
	var closest int
	for i := range m.rules {
		if match := m.rules[i].name.Match(name); match > closest {
			rule, closest = &m.rules[i], match
		}
	}
	if rule != nil && rule.hashed && !rule.name.Respells(name) {
		return nil
	}
	return rule
}

// after returns the mask for documents that have been through an earlier one. A name that both hash is hashed once.
func (m *mask) after(earlier *mask) *mask {
	if m == nil || earlier == nil {
		return m
	}
	type foldedName struct {
		text  string
		exact bool
	}
	nameOf := func(rule maskRule) foldedName {
		return foldedName{fieldname.Fold(rule.name.String()), rule.name.Exact()}
	}
	hashed := map[foldedName]bool{}
	for _, rule := range earlier.rules {
		hashed[nameOf(rule)] = rule.hash
	}
	later := *m
	later.rules = slices.Clone(m.rules)
	for i, rule := range m.rules {
		later.rules[i].keepsHashes = rule.hash && hashed[nameOf(rule)]
	}
	return &later
}

// remaining returns the mask that is still to be applied to a stored document, which may be nil.
func (m *mask) remaining(stored *Stored) *mask {
	if m == nil || stored == nil {
		return m
	}
	rest := *m
	rest.rules = nil
	for _, rule := range m.rules {
		named := func(name string) bool { return strings.EqualFold(spec.MaskedField(name), rule.name.String()) }
		overlaps := func(name string) bool { return rule.name.Overlaps(fieldname.NewPattern(spec.MaskedField(name))) }
		rule.keepsHashes = rule.keepsHashes || rule.hash && (slices.ContainsFunc(stored.MayBeMasked, overlaps) || slices.ContainsFunc(stored.Masked, overlaps))
		if slices.ContainsFunc(stored.Masked, named) {
			rule.typos, rule.hashed = nil, rule.hash // if its field has been dropped, it cannot match
		}
		rest.rules = append(rest.rules, rule)
	}
	return &rest
}

// keeps reports whether a value is taken for a hash that was made earlier.
func (r *maskRule) keeps(text []byte) bool {
	return r != nil && r.keepsHashes && len(text) == hex.EncodedLen(sha256.Size) && len(bytes.Trim(text, "0123456789abcdef")) == 0
}

// changes reports whether the mask would change or reject a document.
func (m *mask) changes(doc []byte) bool {
	if m == nil {
		return false
	}
	masked, err := m.apply(nil, doc, nil)
	return err != nil || !bytes.Equal(masked, doc)
}

// apply appends the masked form of a compact document that has _meta last.
// If onValue is set, it is called with the text of each string and number that is hidden.
func (m *mask) apply(dst, doc []byte, onValue func([]byte)) ([]byte, error) {
	meta := jsonwalk.Member(doc, metaKey)
	w := maskWriter{mask: m, out: dst, onValue: onValue}
	w.copyMasked(doc[:len(doc)-len(metaKey+":")-len(meta)-len("}")])
	w.out = append(w.out, metaKey+":"...)
	w.copyMeta(meta)
	if w.leaked != nil {
		return dst, &reject.Error{Stage: Mask, Reason: "a string or an unparsed body has " + w.leaked.name.String() +
			" as a quoted key, where it cannot be masked: split or decode it into JSON, or drop the field that holds it"}
	}
	if reason := w.mistyped(); reason != "" {
		return dst, &reject.Error{Stage: Mask, Reason: reason}
	}
	m.countDocument()
	return append(w.out, '}'), nil
}

// A maskWriter is the state of one call of apply.
type maskWriter struct {
	*mask
	out        []byte
	onValue    func([]byte)
	leaked     *maskRule // whose name is a quoted key inside a string
	present    ruleSet   // that have matched a field
	attributes ruleSet   // that have matched an attribute
	nearMisses []nearMiss

	inAttributes bool
}

// copyMasked copies compact JSON, or a stretch of it, with each masked member dropped or hashed.
// It goes from string to string, so its time does not depend on the depth.
func (w *maskWriter) copyMasked(text []byte) {
	for {
		start := bytes.IndexByte(text, '"')
		if start < 0 {
			w.out = append(w.out, text...)
			return
		}
		w.out = append(w.out, text[:start]...)
		quoted, rest := jsonwalk.CutValue(text[start:])
		var rule *maskRule
		if len(rest) > 0 && rest[0] == ':' {
			rule = w.ruleFor(jsonwalk.Unquote(quoted), rest[1:])
		}
		if rule == nil {
			w.inspect(quoted)
			w.out, text = append(w.out, quoted...), rest
			continue
		}
		var value []byte
		value, text = jsonwalk.CutValue(rest[1:])
		if rule.keepsHashes && rule.keeps(jsonwalk.Unquote(value)) {
			w.out = append(append(append(w.out, quoted...), ':'), value...)
			continue
		}
		w.report(value)
		switch last := len(w.out) - 1; {
		case rule.hash && value[0] == '"':
			w.appendHash(append(append(w.out, quoted...), ':'), jsonwalk.Unquote(value))
		case rule.hash:
			w.appendHash(append(append(w.out, quoted...), ':'), value)
		case len(text) > 0 && text[0] == ',':
			text = text[1:]
		case len(text) > 0 && w.out[last] == ',':
			w.out = w.out[:last]
		}
	}
}

// copyMeta masks the parts of _meta that come from the sender, and leaves the names that identify the document.
func (w *maskWriter) copyMeta(meta []byte) {
	w.copyMembers(meta, func(key, value []byte) {
		if !isStandard(key) { // a member of an SNS envelope that SNS does not define
			w.copyMasked(slices.Concat(key, []byte(":"), value))
			return
		}
		w.out = append(append(w.out, key...), ':')
		switch string(key) {
		case attributesKey:
			w.copyAttributes(value)
		case `"sns"`:
			w.copyMeta(value)
		case `"s3"`, `"key"`:
			w.out = append(w.out, value...)
		default:
			w.copyMasked(value)
		}
	})
}

func isStandard(key []byte) bool {
	switch string(key[1 : len(key)-1]) {
	case "queueUrl", "queueName", "messageId", "sentTimestamp", "approximateReceiveCount", "messageGroupId", "sequenceNumber", "deduplicationId",
		"messageAttributes", "bodyMeta", "sns", "s3", "part", "parent", "key", "time", "version", "op", "topicArn", "timestamp":
		return true
	}
	return false
}

func (w *maskWriter) copyAttributes(attributes []byte) {
	w.inAttributes = true
	defer func() { w.inAttributes = false }()
	w.copyMembers(attributes, func(key, value []byte) {
		a := parseAttribute(key, value)
		rule := w.ruleFor([]byte(a.Name), []byte(`"`)) // every attribute counts as text
		if rule.keeps(a.Value) {
			rule = nil
		}
		if rule != nil && w.onValue != nil {
			w.onValue(a.Value)
		}
		if rule == nil {
			w.inspectText(a.Value)
			w.out = append(append(append(w.out, key...), ':'), value...)
		} else if rule.hash {
			w.appendHash(append(append(w.out, key...), `:{"dataType":"String","stringValue":`...), a.Value)
			w.out = append(w.out, '}')
		}
	})
}

// copyMembers writes an object of the members that copyMember writes.
func (w *maskWriter) copyMembers(object []byte, copyMember func(key, value []byte)) {
	w.out = append(w.out, '{')
	jsonwalk.Members(object, func(key, value []byte) {
		before := len(w.out)
		if copyMember(key, value); len(w.out) > before {
			w.out = append(w.out, ',')
		}
	})
	w.out = append(bytes.TrimSuffix(w.out, []byte(",")), '}')
}

func (w *maskWriter) appendHash(out, text []byte) {
	mac := hmac.New(sha256.New, w.key)
	mac.Write(text)
	w.out = append(hex.AppendEncode(append(out, '"'), mac.Sum(nil)), '"')
}

// report gives onValue each string and number inside a hidden value.
func (w *maskWriter) report(value []byte) {
	switch {
	case w.onValue == nil:
	case value[0] == '"':
		w.onValue(jsonwalk.Unquote(value))
	case value[0] == '{':
		jsonwalk.Members(value, func(_, member []byte) { w.report(member) })
	case value[0] == '[':
		for element := range jsonwalk.Elements(value) {
			w.report(element)
		}
	default:
		w.onValue(value)
	}
}
