package opensearch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"source-sqs/internal/sink"
)

const (
	maxNameBytes = 255
	withinMeta   = "_meta."
)

// shardFields are internal fields that OpenSearch wrongly accepts in a document. A document with
// __soft_deletes is acknowledged and never found, and any of them can fail the whole shard.
func shardFields() []string { return []string{"_primary_term", "_tombstone", "__soft_deletes"} }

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

// versionOf returns the external version that keeps an older document from replacing a newer one with its key, or 0
// for none. A FIFO group with no time needs none: it is written in sequence, and its sent times may be out of order.
func versionOf(r *sink.Record) int64 {
	if r.UserKey == "" || r.Time.IsZero() && r.Sequence != "" {
		return 0
	}
	return max(0, r.EventTime().UnixMicro()-time.Time{}.UnixMicro()) // from the year 1, since it cannot be negative
}

// appendAction appends the two lines that index a document. An empty index means the one in the request's path.
func appendAction(body []byte, index, id string, version int64, document []byte) []byte {
	body = fastjson.AppendEscape(append(body, `{"index":{"_id":`...), id, 0)
	if index != "" {
		body = fastjson.AppendEscape(append(body, `,"_index":`...), index, 0)
	}
	if version != 0 {
		body = strconv.AppendInt(append(body, `,"version_type":"external_gte","version":`...), version, 10)
	}
	body = append(body, "}}\n"...)
	return append(append(body, document...), '\n')
}

// reservedField returns a harmful top-level field name, or "". That is one of shardFields, or a dotted name under
// _meta, which would set the mapping of one of our fields.
func reservedField(document []byte) string {
	// Most documents need no parsing: they contain none of these names, and no escape that could spell one.
	hints := append(shardFields(), withinMeta, `\u002`, `\u005`, `\u006`, `\u007`)
	if !slices.ContainsFunc(hints, func(hint string) bool { return bytes.Contains(document, []byte(hint)) }) {
		return ""
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(document, &fields) // the server rejects anything that is not an object
	for name := range fields {
		if slices.Contains(shardFields(), strings.TrimRight(name, ".")) || strings.HasPrefix(name, withinMeta) { // the server drops final dots
			return name
		}
	}
	return ""
}
