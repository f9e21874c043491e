package triage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"source-sqs/document"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
	"source-sqs/internal/table"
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
	Format   *Format         `json:"format,omitempty"` // absent unless the payload was decoded or split
	Sinks    []Route         `json:"sinks,omitempty"`
	Document json.RawMessage `json:"document,omitempty"` // as the stages leave it, or the input of one that failed; absent if it cannot be masked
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
func (p *Preview) Explain(ctx context.Context, from Source) (Explanation, error) {
	m := from.Message
	e := Explanation{MessageID: m.ID, Parts: []Part{}}
	if !matchesRoutingKey(p.Stages, m) {
		p.Totals.Dropped++
		outcome := Left
		if p.Stages.Binding.OnMismatch == spec.MismatchDelete {
			outcome = Dropped
		}
		e.Parts = append(e.Parts, Part{Outcome: outcome, Stages: []Step{{stage.RoutingKeys, p.routingKey(m) + " matches no pattern"}}})
		return e, nil
	}
	for result, err := range p.run(ctx, from) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return e, err
		}
		part := p.explainPart(m, result)
		switch part.Outcome {
		case Stored:
			p.Totals.Documents++
		case Rejected:
			p.Totals.Rejected++
		default:
			p.Totals.Dropped++
		}
		if len(e.Parts) == maxExplainedParts {
			e.MoreParts++
		} else {
			e.Parts = append(e.Parts, part)
		}
	}
	return e, nil
}

// A partView is a result with as much of it as may be shown.
type partView struct {
	*stage.Result
	message *document.Message
	shown   []byte // nil if the document cannot be masked
}

// intact reports whether all of the document may be shown, and so whatever quotes it.
func (v partView) intact() bool { return bytes.Equal(v.shown, v.Document) }

func (v partView) failure(rejection *reject.Error) string {
	if rejection.Detail == "" || !v.intact() {
		return "failed: " + rejection.Reason
	}
	return "failed: " + rejection.Reason + ": " + rejection.Detail
}

func (p *Preview) explainPart(m *document.Message, result *stage.Result) Part {
	v := partView{result, m, p.Stages.Showable(result)}
	part := Part{Number: v.Part, Outcome: Stored, Stages: []Step{}, Format: formatOf(v.Choice, p.Stages.Binding), Document: bytes.Clone(v.shown)}
	last := v.DroppedBy
	if v.Rejection != nil && v.Rejection.Stage != stage.Route {
		last = v.Rejection.Stage
	}
	for _, name := range stage.Names(p.Stages.Binding) {
		if last != "" && !stage.Precedes(name, last) {
			break
		}
		part.Stages = append(part.Stages, Step{name, p.describe(name, v)})
	}
	switch {
	case v.DroppedBy != "":
		part.Outcome, part.Stages = Dropped, append(part.Stages, Step{last, "dropped it"})
	case last != "":
		part.Stages = append(part.Stages, Step{last, v.failure(v.Rejection)})
	}
	for number := range p.Sinks {
		if last == "" || slices.ContainsFunc(v.Outputs, func(out stage.Output) bool { return out.Sink == number }) {
			route, failed := p.route(number, v)
			if part.Sinks = append(part.Sinks, route); failed {
				part.Outcome = Rejected
			}
		}
	}
	if v.Failure != nil {
		part.Outcome = Rejected
	}
	return part
}

// describe says what a stage did, if it neither failed nor dropped the part.
func (p *Preview) describe(name string, v partView) string {
	b := p.Stages.Binding
	switch name {
	case stage.RoutingKeys:
		if _, has := sqsmodel.RoutingKey(v.message); has {
			return p.routingKey(v.message) + " matches"
		}
		return "it has no routing key, and so is taken"
	case stage.Decode:
		return "decoded " + strings.TrimSpace(strings.Trim(fmt.Sprint(b.Decode), "[]")+" "+b.Encoding)
	case stage.Split:
		return fmt.Sprintf("piece %d of %s", v.Part, cmp.Or(b.Split, "the content"))
	case stage.Mask:
		return describeMask(b.Mask, func(name string) bool { return p.Stages.MaskMatches(v.Result, name) })
	case stage.Filter:
		return "kept it"
	}
	switch {
	case v.shown == nil:
	case name == stage.Unwrap:
		return describeWrappers(v.shown, b.Objects == "")
	case name == stage.Objects:
		return cmp.Or(describeObject(v.shown), "gave no object, so the body is read")
	case v.Rejection != nil && v.Rejection.Stage != stage.Route: // a later stage failed, so the result was not kept
	case name == stage.Transform:
		return describeChanges(v.Input, v.Document)
	case name == stage.Key:
		return v.UserKey
	case name == stage.Version:
		return v.Version
	case name == stage.DeleteWhen && v.Deleted:
		return "it deletes its key"
	case name == stage.DeleteWhen:
		return "it is no delete"
	case name == stage.Time:
		return v.Time.Format(time.RFC3339Nano)
	}
	return "passed"
}

// routingKey quotes the key only if there is no mask, since that is an attribute or a part of the body.
func (p *Preview) routingKey(m *document.Message) string {
	if p.Stages.HasMask() {
		return "its routing key"
	}
	key, _ := sqsmodel.RoutingKey(m)
	return strconv.Quote(string(key))
}

// describeMask takes every name to match if matches is nil.
func describeMask(mask spec.Mask, matches func(name string) bool) string {
	names := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(mask)) {
		verb := "drops"
		if matches != nil && !matches(name) {
			verb = "finds no"
		} else if mask[name] == spec.MaskHash {
			verb = "hashes"
		}
		names[verb] = append(names[verb], name)
	}
	return listByVerb(names)
}

func describeWrappers(doc []byte, withObject bool) string {
	var meta struct{ SNS *struct{ TopicARN string } }
	_ = json.Unmarshal(jsonwalk.Member(doc, `"_meta"`), &meta) // the stages wrote it
	var found []string
	if meta.SNS != nil {
		found = append(found, "removed the SNS envelope of "+meta.SNS.TopicARN)
	}
	if object := describeObject(doc); withObject && object != "" {
		found = append(found, object)
	}
	return cmp.Or(strings.Join(found, "; "), "found no wrapper")
}

func describeObject(doc []byte) string {
	var meta struct{ S3 *stage.Pointer }
	if _ = json.Unmarshal(jsonwalk.Member(doc, `"_meta"`), &meta); meta.S3 == nil {
		return ""
	}
	return fmt.Sprintf("read s3://%s/%s", meta.S3.Bucket, meta.S3.Key)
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
	return cmp.Or(listByVerb(names), "changed no field of the body")
}

func listByVerb(names map[string][]string) string {
	var clauses []string
	for _, verb := range slices.Sorted(maps.Keys(names)) {
		clauses = append(clauses, verb+" "+strings.Join(names[verb], ", "))
	}
	return strings.Join(clauses, "; ")
}

// route reads from a result what one sink would do with it.
func (p *Preview) route(number int, v partView) (route Route, failed bool) {
	t := p.Sinks[number]
	route.Sink = t.Name
	if i := slices.IndexFunc(v.SinkRejections, func(r *reject.Error) bool { return r.Sink == t.Name }); i >= 0 {
		route.Result = "its " + v.SinkRejections[i].Stage + " " + v.failure(v.SinkRejections[i])
		return route, true
	}
	i := slices.IndexFunc(v.Outputs, func(out stage.Output) bool { return out.Sink == number })
	if i < 0 {
		if route.Result = "does not take it"; t.Raw() && v.Part > 0 {
			route.Result = "takes only whole messages, each once"
		}
		return route, false
	}
	own := v.Outputs[i].Document
	if err := t.CheckColumns(table.Row{Document: own, Deleted: v.Deleted}); err != nil {
		route.Result = "rejects it: " + err.Error()
		return route, true
	}
	var steps []string
	if len(t.Config.Mask) > 0 {
		steps = append(steps, "its mask "+describeMask(t.Config.Mask, nil))
	}
	if t.Config.Transform != "" {
		steps = append(steps, "its transform "+describeChanges(v.Document, own))
	} else if t.Raw() {
		steps = append(steps, "stores the message as it was received")
	}
	route.Result, route.Path = strings.Join(steps, "; "), t.Address.Name
	// A path could be made of a value that another sink's mask hides.
	if v.intact() || !slices.ContainsFunc(p.Sinks, func(other destinations.Target) bool {
		return len(other.Config.Mask) > 0 && !maps.Equal(other.Config.Mask, t.Config.Mask)
	}) {
		route.Path = t.Place(&sink.Record{QueueURL: p.Stages.Binding.QueueURL, Name: p.Stages.Binding.Name, Document: own, Meta: v.Meta, SentAt: v.message.SentAt}, time.Now())
	}
	return route, false
}
