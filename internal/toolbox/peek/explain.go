package peek

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/message"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// maxExplainedParts bounds the explanation of a message that announces a large object.
const maxExplainedParts = 20

// An Outcome is what would become of a part.
type Outcome string

// The outcomes.
const (
	Stored   Outcome = "stored"
	Dropped  Outcome = "dropped"
	Rejected Outcome = "rejected"
	Left     Outcome = "left" // in its queue, because of its routing key
)

// An Explanation says what a capture would do with one message.
type Explanation struct {
	MessageID string `json:"messageId"`
	Parts     []Part `json:"parts"`
	MoreParts int    `json:"moreParts,omitempty"` // how many are not shown
}

// A Part is the way of one document through the stages and into the sinks.
type Part struct {
	Number   int             `json:"part"`
	Outcome  Outcome         `json:"outcome"`
	Stages   []Step          `json:"stages"`
	Sinks    []Route         `json:"sinks,omitempty"`
	Document json.RawMessage `json:"document,omitempty"` // as the stages leave it, or the input of one that failed
}

// A Step says what one stage did.
type Step struct {
	Stage  string `json:"stage"`
	Result string `json:"result"`
}

// A Route says what one sink would do with a document.
type Route struct {
	Sink   string `json:"sink"`
	Path   string `json:"path,omitempty"` // empty unless the sink takes the document
	Result string `json:"result,omitempty"`
}

// Explain runs the stages and the routing on a message.
func (p *Preview) Explain(ctx context.Context, m *document.Message) (Explanation, error) {
	e := Explanation{MessageID: m.ID, Parts: []Part{}}
	if !p.matchesRoutingKey(m) {
		p.Totals.Dropped++
		outcome := Left
		if p.Binding.OnMismatch == spec.MismatchDelete {
			outcome = Dropped
		}
		key, _ := sqsmodel.RoutingKey(m)
		e.Parts = append(e.Parts, Part{Outcome: outcome, Stages: []Step{{"routingKeys", fmt.Sprintf("%q matches no pattern", key)}}})
		return e, nil
	}
	err := p.Binding.Trace(ctx, p.Binding.QueueURL, m, func(part *message.Part) error {
		if p.Totals.add(part); len(e.Parts) == maxExplainedParts {
			e.MoreParts++
		} else {
			e.Parts = append(e.Parts, p.explainPart(ctx, m, part))
		}
		return ctx.Err()
	})
	return e, err
}

func (p *Preview) explainPart(ctx context.Context, m *document.Message, part *message.Part) Part {
	explained := Part{Number: part.Number, Stages: []Step{}, Document: bytes.Clone(part.Document)}
	for _, stage := range message.StageNames() {
		switch rejection := part.Rejection; {
		case rejection != nil && rejection.Stage == stage:
			explained.Outcome, explained.Stages = Rejected, append(explained.Stages, Step{stage, failure(rejection.Reason, rejection.Detail)})
			return explained
		case part.DroppedBy == stage:
			explained.Outcome, explained.Stages = Dropped, append(explained.Stages, Step{stage, "dropped it"})
			return explained
		case message.HasStage(p.Binding.Binding, stage):
			explained.Stages = append(explained.Stages, Step{stage, p.describe(stage, m, part)})
		}
	}

	explained.Outcome = Stored
	record := sink.Record{QueueURL: p.Binding.QueueURL, Document: part.Document, Meta: stage.Meta{Time: part.Time}, SentAt: m.SentAt}
	taken := len(p.Sinks) == 0
	for _, s := range p.Sinks {
		route, failed := s.route(ctx, record)
		if taken = taken || route.Path != ""; failed {
			explained.Outcome = Rejected
		}
		explained.Sinks = append(explained.Sinks, route)
	}
	if !taken {
		explained.Outcome = Rejected
	}
	return explained
}

// describe says what a stage did, if it neither failed nor dropped the part.
func (p *Preview) describe(stage string, m *document.Message, part *message.Part) string {
	if part.Rejection != nil && slices.Contains([]string{"transform", "key"}, stage) {
		return "passed" // a later stage failed, so the result was not kept
	}
	switch stage {
	case "routingKeys":
		if key, has := sqsmodel.RoutingKey(m); has {
			return fmt.Sprintf("%q matches", key)
		}
		return "it has no routing key, and so is taken"
	case "unwrap":
		return describeWrappers(part.Input)
	case "decode":
		return "decoded " + strings.Trim(fmt.Sprint(p.Binding.Decode), "[]")
	case "split":
		return fmt.Sprintf("piece %d of %s", part.Number, cmp.Or(p.Binding.Split, "lines"))
	case "transform":
		return describeChanges(part.Input, part.Document)
	case "key":
		return part.Key
	case "time":
		return part.Time.Format(time.RFC3339Nano)
	}
	return "kept it"
}

func describeWrappers(doc []byte) string {
	var meta struct {
		SNS *struct{ TopicARN string }
		S3  *message.Pointer
	}
	_ = json.Unmarshal(jsonwalk.Member(doc, `"_meta"`), &meta) // the stages wrote it
	var found []string
	if meta.SNS != nil {
		found = append(found, "removed the SNS envelope of "+meta.SNS.TopicARN)
	}
	if object := meta.S3; object != nil {
		found = append(found, fmt.Sprintf("read s3://%s/%s", object.Bucket, object.Key))
	}
	return cmp.Or(strings.Join(found, "; "), "found no wrapper")
}

// describeChanges names the top-level fields, other than _meta, that differ between two documents.
func describeChanges(before, after []byte) string {
	var old, current map[string]json.RawMessage
	_, _ = json.Unmarshal(before, &old), json.Unmarshal(after, &current) // both are documents
	names := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(current)) {
		if old[name] == nil {
			names["added"] = append(names["added"], name)
		} else if name != "_meta" && !bytes.Equal(old[name], current[name]) {
			names["changed"] = append(names["changed"], name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if current[name] == nil {
			names["removed"] = append(names["removed"], name)
		}
	}
	var changes []string
	for _, verb := range slices.Sorted(maps.Keys(names)) {
		changes = append(changes, verb+" "+strings.Join(names[verb], ", "))
	}
	return cmp.Or(strings.Join(changes, "; "), "changed no field of the body")
}

func (s Sink) route(ctx context.Context, r sink.Record) (route Route, failed bool) {
	route.Sink = s.Target.Name
	own, err := s.Branch.Copy(ctx, r.QueueURL, r.Document)
	if rejection, ok := errors.AsType[*reject.Error](err); ok {
		route.Result = "its " + rejection.Stage + " " + failure(rejection.Reason, rejection.Detail)
		return route, true
	}
	if own == nil {
		route.Result = "does not take it"
		return route, false
	}
	if s.Target.Config.Transform != "" {
		route.Result = "its transform " + describeChanges(r.Document, own)
	} else if s.Branch.Raw {
		route.Result = "stores the message as it was received"
	}
	r.Document = own
	if err := s.Target.CheckColumns(own); err != nil {
		route.Result = "rejects it: " + err.Error()
		return route, true
	}
	route.Path = s.Target.Place(&r, time.Now())
	return route, false
}

func failure(reason, detail string) string {
	if detail == "" {
		return "failed: " + reason
	}
	return "failed: " + reason + ": " + detail
}
