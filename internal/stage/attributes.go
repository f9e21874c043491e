package stage

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
)

const (
	metaKey       = `"_meta"`
	attributesKey = `"messageAttributes"`
)

// A messageView gives a message the attributes that a document still has, with the values that it gives them.
// The message's own would reveal what a mask or a transform has hidden.
type messageView struct {
	message    *document.Message // the latest result, which most documents of a message share
	attributes []byte
}

func (v *messageView) of(original *document.Message, doc []byte, hideBody bool) *document.Message {
	var attributes []byte
	if bytes.Contains(doc, []byte(attributesKey)) { // much quicker than the walk
		attributes = jsonwalk.Member(jsonwalk.Member(doc, metaKey), attributesKey)
	}
	if v.message == nil || !bytes.Equal(attributes, v.attributes) || hideBody != (v.message.Body == nil) {
		m := *original
		if m.Attributes = parseAttributes(attributes); hideBody {
			m.Body = nil
		}
		v.message, v.attributes = &m, bytes.Clone(attributes)
	}
	return v.message
}

// parseAttributes reads _meta.messageAttributes. It leaves out any that a transform has emptied, since SQS would refuse them.
func parseAttributes(object []byte) (attributes []document.Attribute) {
	jsonwalk.Members(object, func(key, value []byte) {
		if a := parseAttribute(key, value); len(a.Value) > 0 {
			attributes = append(attributes, a)
		}
	})
	slices.SortFunc(attributes, func(a, b document.Attribute) int { return cmp.Compare(a.Name, b.Name) })
	return attributes
}

// parseAttribute gives the type String to a value that no longer suits its own, as after a transform has hashed it.
func parseAttribute(key, value []byte) document.Attribute {
	a := document.Attribute{Name: string(jsonwalk.Unquote(key)), DataType: string(jsonwalk.Unquote(jsonwalk.Member(value, `"dataType"`)))}
	text, isText := jsonwalk.String(jsonwalk.Member(value, `"stringValue"`))
	if !isText {
		text, _ = jsonwalk.String(jsonwalk.Member(value, `"binaryValue"`))
		if decoded, err := base64.StdEncoding.AppendDecode(nil, text); err == nil && a.Binary() {
			a.Value = decoded
			return a
		}
	}
	if a.Value = bytes.Clone(text); a.DataType == "" || a.Binary() || bytes.HasPrefix([]byte(a.DataType), []byte("Number")) && !isNumber(text) {
		a.DataType = "String"
	}
	return a
}

func isNumber(text []byte) bool {
	const longest = 48 // SQS allows 38 digits, so a hash that happens to have only digits is no number
	return len(text) <= longest && len(bytes.Trim(text, "0123456789+-.eE")) == 0
}
