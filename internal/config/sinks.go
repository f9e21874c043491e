package config

import (
	"regexp"
	"strconv"

	"source-sqs/internal/jq"
	"source-sqs/internal/schema"
)

// MaxSinks is the most sinks that a capture may have.
const MaxSinks = 32

var queuePattern = regexp.MustCompile(`^[A-Za-z0-9_.*-]+$`)

// AllSinks returns the sinks, whether they were given as sink or as sinks.
func (f File) AllSinks() []Sink {
	if len(f.Sinks) == 0 && f.Sink.URL != "" {
		return []Sink{f.Sink}
	}
	return f.Sinks
}

// SinkPath returns the path in the file of an element of [File.AllSinks].
func (f File) SinkPath(i int) schema.Path {
	if len(f.Sinks) == 0 {
		return schema.Path{"sink"}
	}
	return schema.Path{"sinks", strconv.Itoa(i)}
}

// Routes reports whether the sink chooses or changes its documents.
func (s Sink) Routes() bool {
	return len(s.Queues) > 0 || len(s.Mask) > 0 || s.Filter != "" || s.Transform != ""
}

func (f File) checkSinks(report func(field, text string)) {
	if len(f.Sinks) > 0 && len(GivenOptions(f.Sink)) > 0 {
		report("sinks", "and sink are both given: move sink into the list")
	}
	for i, s := range f.AllSinks() {
		s.Mask.CheckKey(f.MaskKey, func(_, text string) { report(schema.Nested(append(f.SinkPath(i), "mask")...), text) })
		if s.URL == "" {
			report(schema.Nested("sinks", strconv.Itoa(i), "url"), "is required")
		}
	}
}

func (s Sink) checkRouting(report func(field, text string)) {
	if s.Queues != nil && len(s.Queues) == 0 {
		report("queues", "is empty: name a queue, or remove it to take every queue")
	}
	for i, pattern := range s.Queues {
		if !queuePattern.MatchString(pattern) {
			report(schema.Nested("queues", strconv.Itoa(i)), "must be a queue's name, not its URL or ARN, and * for any text is the only wildcard")
		}
	}
	for field, expression := range map[string]string{"filter": s.Filter, "transform": s.Transform} {
		if expression == "" {
			continue
		}
		if err := jq.Check(field, expression); err != nil {
			report(field, err.Error())
		}
	}
	if s.Format == FormatRaw && s.Transform != "" {
		report("transform", "has no effect with format raw, which stores each message as it was received: remove it, or set format to json")
	}
}

// expandSink rewrites the short forms of a sink, of its lists and of its columns.
func expandSink(sink *schema.Node) *schema.Node {
	sink = sink.AsObject("url")
	expandList(sink, "partition_by")
	if oauth2 := sink.Fields["oauth2"]; oauth2 != nil {
		expandList(oauth2, "scopes")
	}
	columns := sink.Fields["columns"]
	if columns == nil || columns.Fields == nil {
		return sink
	}
	expanded := schema.NewObject(columns.Place)
	for name, column := range columns.Fields {
		expanded.Fields[name] = column.AsObject("type")
	}
	sink.Fields["columns"] = expanded
	return sink
}

// expandList rewrites a field that is a scalar as a list of it. Unlike [convert], it allows a comma in the item.
func expandList(object *schema.Node, field string) {
	if item := object.Fields[field]; !item.Blank() && item.Scalar != nil {
		object.Fields[field] = &schema.Node{Place: item.Place, Items: []*schema.Node{item}}
	}
}

// CompanionIndexPrefix starts the name of the OpenSearch index that remembers the deletes of another.
// With a suffix, searches and templates for "orders*" would include it.
const CompanionIndexPrefix = "source-sqs-deletes-"
