package dsm

import (
	"bytes"
	"encoding/base64"
	"strings"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
)

// A carrier (Datadog's term) is the JSON object that holds the pathway header and trace keys.
const (
	carrierName = "_datadog"
	carrierKey  = `"` + carrierName + `"`
	headerKey   = `"` + HeaderName + `"`
	legacyKey   = `"dd-pathway-ctx"`
)

// findHeader returns the first valid header, from the places where tracers put one.
func findHeader(msg *document.Message) (header, bool) {
	for i := range msg.Attributes {
		if attribute := &msg.Attributes[i]; attribute.Name == carrierName {
			if h, ok := fromCarrier(carrierOf(attribute)); ok {
				return h, true
			}
		}
	}
	// This search is much cheaper than parsing, and rules out most bodies.
	if !jsonwalk.StartsObject(msg.Body) || !mentionsCarrier(msg.Body) {
		return header{}, false
	}
	return fromBody(msg.Body, true)
}

// mentionsCarrier searches for the name's last letter. bytes.Contains searches for
// the first, an underscore, which is slow on bodies with snake_case keys.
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

// carrierOf returns an attribute's JSON, or nil. Some tracers put base64 inside a Binary attribute.
func carrierOf(attribute *document.Attribute) []byte {
	if !attribute.Binary() || jsonwalk.StartsObject(attribute.Value) {
		return attribute.Value
	}
	carrier, err := base64.StdEncoding.AppendDecode(nil, attribute.Value)
	if err != nil {
		return nil
	}
	return carrier
}

// fromBody looks into an SNS envelope or an EventBridge event.
func fromBody(body []byte, outermost bool) (header, bool) {
	var detailType, detail []byte
	envelope, ok := sqsmodel.ParseSNS(body, func(key, value []byte) {
		switch strings.ToLower(string(key)) { // relays change the letter case
		case `"detail-type"`:
			detailType = value
		case `"detail"`:
			detail = value
		}
	})
	if !ok {
		return header{}, false
	}

	fromSNS := outermost && envelope.IsNotification()
	if fromSNS {
		attribute, _ := sqsmodel.ParseSNSAttribute(jsonwalk.Member(envelope.Attributes, carrierKey))
		if h, ok := fromCarrier(attribute.Value); ok {
			return h, true
		}
	}
	if detailType != nil {
		if h, ok := fromCarrier(jsonwalk.Member(detail, carrierKey)); ok {
			return h, true
		}
	}
	if fromSNS && mentionsCarrier(envelope.Message) {
		return fromBody(jsonwalk.Unquote(envelope.Message), false)
	}
	return header{}, false
}

func fromCarrier(carrier []byte) (header, bool) {
	var text []byte
	if !jsonwalk.Members(carrier, func(key, value []byte) {
		if string(key) == headerKey || string(key) == legacyKey && text == nil {
			text = value
		}
	}) {
		return header{}, false
	}
	return decodeHeader(jsonwalk.Unquote(text))
}
