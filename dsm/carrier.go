package dsm

import (
	"bytes"
	"encoding/base64"
	"strings"

	"source-sqs/document"
)

// A carrier is the JSON object in which tracers pass on a header, beside their trace keys.
const (
	carrierName = "_datadog"
	carrierKey  = `"` + carrierName + `"`
	headerKey   = `"dd-pathway-ctx-base64"`
	legacyKey   = `"dd-pathway-ctx"`
)

// findHeader returns the first valid header, from the places where tracers put one.
func findHeader(msg *document.Message) (header, bool) {
	for i := range msg.Attributes {
		if attribute := &msg.Attributes[i]; attribute.Name == carrierName {
			if h, ok := fromAttribute(attribute); ok {
				return h, true
			}
		}
	}
	// Few bodies get past this search, which is far cheaper than a parse.
	if !startsWith(skipSpace(msg.Body), '{') || !mentionsCarrier(msg.Body) {
		return header{}, false
	}
	return fromBody(msg.Body, true)
}

// mentionsCarrier looks for the name by its last letter. bytes.Contains goes by
// the first, and is slow on the underscores of snake_case keys.
func mentionsCarrier(text []byte) bool {
	for end := 0; ; {
		next := bytes.IndexByte(text[end:], carrierName[len(carrierName)-1])
		if next < 0 {
			return false
		}
		if end += next + 1; bytes.HasSuffix(text[:end], []byte(carrierName)) {
			return true
		}
	}
}

func fromAttribute(attribute *document.Attribute) (header, bool) {
	if encodedTwice(attribute) {
		return fromBase64(attribute.Value)
	}
	return fromCarrier(attribute.Value)
}

func encodedTwice(attribute *document.Attribute) bool {
	return attribute.Binary() && !startsWith(skipSpace(attribute.Value), '{')
}

// fromBody looks into an SNS envelope or an EventBridge event.
func fromBody(body []byte, outermost bool) (header, bool) {
	var kind, attributes, message, detailType, detail []byte
	if !eachMember(body, func(key, value []byte) {
		switch strings.ToLower(string(key)) { // relays change the letter case
		case `"type"`:
			kind = value
		case `"messageattributes"`:
			attributes = value
		case `"message"`:
			message = value
		case `"detail-type"`:
			detailType = value
		case `"detail"`:
			detail = value
		}
	}) {
		return header{}, false
	}

	envelope := outermost && string(kind) == `"Notification"`
	if envelope {
		if h, ok := fromSNSAttribute(member(attributes, carrierKey)); ok {
			return h, true
		}
	}
	if detailType != nil {
		if h, ok := fromCarrier(member(detail, carrierKey)); ok {
			return h, true
		}
	}
	if envelope && mentionsCarrier(message) {
		return fromBody(unquote(message), false)
	}
	return header{}, false
}

func fromSNSAttribute(attribute []byte) (header, bool) {
	var kind, value []byte
	if !eachMember(attribute, func(key, text []byte) {
		switch strings.ToLower(string(key)) {
		case `"type"`:
			kind = text
		case `"value"`:
			value = unquote(text)
		}
	}) {
		return header{}, false
	}
	if string(kind) == `"Binary"` {
		return fromBase64(value)
	}
	return fromCarrier(value)
}

func fromBase64(text []byte) (header, bool) {
	carrier, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return header{}, false
	}
	return fromCarrier(carrier)
}

func fromCarrier(carrier []byte) (header, bool) {
	var text []byte
	if !eachMember(carrier, func(key, value []byte) {
		if string(key) == headerKey || string(key) == legacyKey && text == nil {
			text = value
		}
	}) {
		return header{}, false
	}
	return decodeHeader(unquote(text))
}
