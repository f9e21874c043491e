package sink

import (
	"bytes"
	"encoding/json"
	"slices"

	"source-sqs/document"
)

// attributesIn returns the attributes that a transformed document still has, with the values that it gives them.
// Sending the message's own would reveal what the transform removed or masked.
func attributesIn(doc []byte, original []document.Attribute) (kept []document.Attribute) {
	if len(original) == 0 {
		return nil
	}
	// Maps match names exactly, where a struct would also take a body's _META.
	var fields, meta, attributes map[string]json.RawMessage
	if json.Unmarshal(doc, &fields) != nil || json.Unmarshal(fields["_meta"], &meta) != nil || json.Unmarshal(meta["messageAttributes"], &attributes) != nil {
		return nil
	}
	for _, a := range original {
		var shown struct {
			Text  string `json:"stringValue"`
			Bytes []byte `json:"binaryValue"`
		}
		if json.Unmarshal(attributes[a.Name], &shown) != nil {
			continue
		}
		if value := slices.Concat(shown.Bytes, []byte(shown.Text)); bytes.Equal(value, a.Value) {
			kept = append(kept, a)
		} else if shown.Text != "" {
			kept = append(kept, document.Attribute{Name: a.Name, DataType: "String", Value: []byte(shown.Text)})
		}
	}
	return kept
}
