package opensearch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// An action is a record's part of a bulk request.
type action struct {
	record  *sink.Record
	index   string // empty for the one in the request's path
	version version
	deletes bool

	companion companion // zero if the action neither writes nor reads a tombstone
}

func (a action) appendTo(body []byte) []byte {
	if a.deletes {
		return appendAction(body, "delete", a.index, a.record.ID(), a.version)
	}
	body = appendAction(body, "index", a.index, a.record.ID(), a.version)
	return append(append(body, a.record.Document...), '\n')
}

// appendAction appends the line that begins an action.
func appendAction(body []byte, verb, index, id string, v version) []byte {
	body = append(append(body, `{"`...), verb...)
	body = fastjson.AppendEscape(append(body, `":{"_id":`...), id, 0)
	if index != "" {
		body = fastjson.AppendEscape(append(body, `,"_index":`...), index, 0)
	}
	if v.kind != "" {
		body = append(append(body, `,"version_type":"`...), v.kind...)
		body = strconv.AppendInt(append(body, `","version":`...), v.number, 10)
	}
	return append(body, "}}\n"...)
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
