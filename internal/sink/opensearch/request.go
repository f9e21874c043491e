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

	primaryTerm       = "_primary_term"
	primaryTermReason = "the field [" + primaryTerm + "] is reserved at the top level, and would make OpenSearch fail other documents too"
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

// hasPrimaryTerm reports whether the document has a field that collides with one of
// the shard's own. As the first in an index, it fails the shard and its neighbours.
func hasPrimaryTerm(document []byte) bool {
	// Nearly all documents are cleared unparsed: they hold neither the name nor an escape of any character in it.
	hints := []string{primaryTerm, `\u005`, `\u006`, `\u007`}
	if !slices.ContainsFunc(hints, func(hint string) bool { return bytes.Contains(document, []byte(hint)) }) {
		return false
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(document, &fields) // what is no object, the server refuses by itself
	for name := range fields {
		if strings.TrimRight(name, ".") == primaryTerm { // the server drops final dots
			return true
		}
	}
	return false
}
