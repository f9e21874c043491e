package jq

import (
	"maps"

	"source-sqs/internal/jsonwalk"
)

const (
	metaName = "_meta"
	// partialMark is a member of an input that lacks the fields its expression does not use.
	// A result that still has it is an edit of the document, and gets those fields back.
	partialMark = "\xffpartial"
)

type partial struct{}

// decodeFields decodes the given top-level fields of a document.
func decodeFields(document []byte, fields fieldSet) map[string]any {
	object := map[string]any{}
	if fields != nil {
		object[partialMark] = partial{}
	}
	jsonwalk.Members(document, func(key, value []byte) {
		if name := jsonwalk.Unquote(key); fields == nil || fields[string(name)] {
			object[string(name)], _ = decode(string(value))
		}
	})
	return object
}

// appendDocument encodes a transform's result. Fields of the original keep their order, and new ones follow.
func (b *budget) appendDocument(dst, original []byte, result map[string]any, decoded fieldSet) (_ []byte, err error) {
	result = maps.Clone(result) // the expression may share it
	_, isEdit := result[partialMark].(partial)
	if isEdit {
		delete(result, partialMark)
	}
	meta, hasMeta := result[metaName]
	delete(result, metaName)

	var originalMeta []byte
	dst = append(dst, '{')
	jsonwalk.Members(original, func(key, raw []byte) {
		name := jsonwalk.Unquote(key)
		switch value, isSet := result[string(name)]; {
		case err != nil:
		case string(name) == metaName:
			originalMeta = raw
		case isSet:
			dst, err = b.appendValue(appendRawMember(dst, key, nil), value, 1)
			delete(result, string(name))
		case isEdit && !decoded[string(name)]:
			dst = appendRawMember(dst, key, raw)
		}
	})
	if err != nil {
		return nil, err
	}
	if dst, err = b.appendMembers(dst, result, 1); err != nil {
		return nil, err
	}
	dst = append(appendName(dst, metaName), '{')
	if isEdit && !hasMeta && !decoded[metaName] {
		dst = appendMetaMembers(dst, originalMeta, isNotStamp)
	} else if dst, err = b.appendEditedMeta(dst, originalMeta, meta); err != nil {
		return nil, err
	}
	dst = append(dst, "}}"...)
	return dst, b.checkResult(len(dst))
}

// appendUnstamped copies a document without the key and time that an earlier run may have given it.
func appendUnstamped(dst, document []byte) []byte {
	meta := jsonwalk.Member(document, `"`+metaName+`"`)
	dst = append(dst, document[:len(document)-len(meta)-len("}")]...)
	return append(appendMetaMembers(append(dst, '{'), meta, isNotStamp), "}}"...)
}

// restamp adds the original's key and time to a transformed document.
func restamp(transformed, original []byte) []byte {
	meta := jsonwalk.Member(original, `"`+metaName+`"`)
	open := transformed[:len(transformed)-len("}}")]
	return append(appendMetaMembers(open, meta, func(name string) bool { return !isNotStamp(name) }), "}}"...)
}
