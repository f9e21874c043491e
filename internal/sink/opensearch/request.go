package opensearch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	fastjson "github.com/segmentio/encoding/json"
)

const (
	maxNameBytes = 255

	primaryTerm = "_primary_term"
	withinMeta  = "_meta."
)

// checkName applies OpenSearch's rules, which the server applies only when it comes to create the index.
func checkName(index string) error {
	var rule string
	switch {
	case index == "", index == ".", index == "..", len(index) > maxNameBytes:
		rule = "must have 1 to 255 bytes, and not be . or .."
	case index != strings.ToLower(index):
		rule = "must be in lower case"
	case strings.ContainsAny(index[:1], "_-+"):
		rule = "must not begin with _, - or +"
	case strings.ContainsAny(index, ` "*\<|,>/?#:`):
		rule = `must not hold a space or any of " * \ < | , > / ? # :`
	default:
		return nil
	}
	return fmt.Errorf("the index name %.300q %s", index, rule)
}

// appendAction appends the two lines that index a document.
func appendAction(body []byte, id string, document []byte) []byte {
	body = fastjson.AppendEscape(append(body, `{"index":{"_id":`...), id, 0)
	body = append(body, "}}\n"...)
	return append(append(body, document...), '\n')
}

// spoilingField returns a top-level name that would harm other documents, or "".
// _primary_term collides with a field of the shard's own: as the first in an index,
// it fails the shard. A dotted name within _meta would fix the type of a field of ours.
func spoilingField(document []byte) string {
	// Nearly all documents are cleared unparsed: they hold neither a name nor an escape of any character in one.
	hints := []string{primaryTerm, withinMeta, `\u002`, `\u005`, `\u006`, `\u007`}
	if !slices.ContainsFunc(hints, func(hint string) bool { return bytes.Contains(document, []byte(hint)) }) {
		return ""
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(document, &fields) // what is no object, the server refuses by itself
	for name := range fields {
		if strings.TrimRight(name, ".") == primaryTerm || strings.HasPrefix(name, withinMeta) { // the server drops final dots
			return name
		}
	}
	return ""
}
