package replay

import (
	"bytes"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sink/resend"
)

// bodyOf rebuilds the body that gave a document, as nearly as the document allows.
func bodyOf(doc []byte) []byte {
	fields, meta := resend.Split(doc)
	if own := jsonwalk.Member(meta, `"bodyMeta"`); own != nil {
		if fields = fields[:len(fields)-1]; len(fields) > 1 {
			fields = append(fields, ',')
		}
		return append(append(append(fields, `"_meta":`...), own...), '}')
	}
	// {"body":TEXT} stands for TEXT, unless TEXT is an object that would have given its own fields.
	if text := jsonwalk.Unquote(jsonwalk.Member(fields, `"body"`)); len(text) > 0 {
		again, _ := resend.Split(new(document.Encoder).Append(nil, "", &document.Message{Body: text}))
		if bytes.Equal(again, fields) {
			return text
		}
	}
	return fields
}
