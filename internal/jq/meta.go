package jq

import (
	"encoding/json"
	"maps"
	"regexp"
	"time"

	"source-sqs/internal/jsonwalk"
)

// isIdentity reports whether a field of _meta is restored after a transform.
func isIdentity(name string) bool {
	switch name {
	case "queueUrl", "queueName", "messageId", "part", "messageGroupId", "sequenceNumber", "sentTimestamp":
		return true
	}
	return false
}

func isNotStamp(name string) bool {
	return name != "key" && name != "time" && name != "version" && name != "op"
}

func appendMetaMembers(dst, meta []byte, include func(name string) bool) []byte {
	jsonwalk.Members(meta, func(key, value []byte) {
		if include(string(jsonwalk.Unquote(key))) {
			dst = appendRawMember(dst, key, value)
		}
	})
	return dst
}

// appendEditedMeta writes the original's identity, and the other members of what a transform left in _meta.
func (b *budget) appendEditedMeta(dst, original []byte, edited any) ([]byte, error) {
	meta, _ := edited.(map[string]any)
	meta = maps.Clone(meta)
	maps.DeleteFunc(meta, func(name string, _ any) bool { return isIdentity(name) || !isNotStamp(name) })
	conformed, err := metaShape.conform(meta, metaName)
	if err != nil {
		return nil, err
	}
	meta, _ = conformed.(map[string]any)
	return b.appendMembers(appendMetaMembers(dst, original, isIdentity), meta, 2)
}

// A shape is what the collection's schema says of a value. One document that breaks the schema fails a Flow task.
type shape struct {
	kind   string
	fields map[string]*shape // of an object
	others *shape            // of an object's other fields; nil allows anything
}

const (
	kindString  = "a string"
	kindTime    = "an RFC 3339 time"
	kindInteger = "an integer"
	kindObject  = "an object"
)

var (
	integerPattern  = regexp.MustCompile(`^-?\d{1,18}$`)
	stringShape     = &shape{kind: kindString}
	attributesShape = &shape{kind: kindObject, others: &shape{kind: kindObject, fields: map[string]*shape{
		"dataType": stringShape, "stringValue": stringShape, "binaryValue": stringShape,
	}}}
	metaShape = &shape{kind: kindObject, fields: map[string]*shape{
		"approximateReceiveCount": {kind: kindInteger},
		"deduplicationId":         stringShape,
		"messageAttributes":       attributesShape,
		"parent":                  {kind: kindObject},
		"s3":                      {kind: kindObject, fields: map[string]*shape{"bucket": stringShape, "key": stringShape, "entry": stringShape, "reason": stringShape}},
		"sns": {kind: kindObject, fields: map[string]*shape{
			"topicArn": stringShape, "messageId": stringShape, "subject": stringShape, "sequenceNumber": stringShape,
			"timestamp": {kind: kindTime}, "messageAttributes": attributesShape,
		}},
	}}
)

// conform checks a value, and returns it without the nulls that the schema forbids,
// which an update such as `|= sha256` leaves where a field was missing.
func (s *shape) conform(value any, path string) (any, error) {
	if !s.matches(value) {
		return nil, rejectf("%s must be %s, but the result has %s there", path, s.kind, describe(value))
	}
	object, ok := value.(map[string]any)
	if !ok {
		return value, nil
	}
	conformed := make(map[string]any, len(object))
	for name, member := range object {
		field, label := s.fields[name], name
		if field == nil {
			field, label = s.others, "*" // the name comes from the message
		}
		if field == nil {
			conformed[name] = member
		} else if member != nil {
			var err error
			if conformed[name], err = field.conform(member, path+"."+label); err != nil {
				return nil, err
			}
		}
	}
	return conformed, nil
}

func (s *shape) matches(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return s.kind == kindObject
	case string:
		if s.kind == kindTime {
			_, err := time.Parse(time.RFC3339, value)
			return err == nil
		}
		return s.kind == kindString
	case int, float64, json.Number:
		text, _ := scalarText(value)
		return s.kind == kindInteger && integerPattern.MatchString(text)
	}
	return false
}
