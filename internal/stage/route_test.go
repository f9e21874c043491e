package stage

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"source-sqs/document"
	"source-sqs/spec"
)

func bind(t testing.TB, options Options, binding spec.Binding) *Stages {
	t.Helper()
	binding.QueueURL, options.MaskKey = cmp.Or(binding.QueueURL, "orders"), testKey
	runner, err := NewRunner(options)
	if err != nil {
		t.Fatal(err)
	}
	s, err := runner.Bind(binding)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// collect copies the results, whose memory the run reuses.
func collect(results iter.Seq2[*Result, error]) (all []Result, _ error) {
	for result, err := range results {
		if err != nil {
			return all, err
		}
		kept := *result
		kept.Input, kept.Document, kept.Outputs = bytes.Clone(kept.Input), bytes.Clone(kept.Document), slices.Clone(kept.Outputs)
		for i := range kept.Outputs {
			kept.Outputs[i].Document = bytes.Clone(kept.Outputs[i].Document)
		}
		all = append(all, kept)
	}
	return all, nil
}

// outputs describes where each document of a message goes, as in "0:{"n":1}", and each failure, as in "fails:key".
func outputs(t *testing.T, s *Stages, m *document.Message) string {
	t.Helper()
	results, err := collect(s.Run(t.Context(), m))
	if err != nil {
		t.Fatal(err)
	}
	var described []string
	for _, result := range results {
		for _, out := range result.Outputs {
			switch fields, _ := cutMeta(out.Document); {
			case out.Sink == DeadLetters:
				described = append(described, fmt.Sprintf("letter:%s:%s", out.Rejection.Stage, fields))
			case s.runner.sinks[out.Sink].Raw:
				described = append(described, fmt.Sprintf("%d:raw:%s", out.Sink, out.Message.Body))
			default:
				described = append(described, fmt.Sprintf("%d:%s", out.Sink, fields))
			}
		}
		if result.Failure != nil {
			described = append(described, "fails:"+result.Failure.Stage)
		}
	}
	return strings.Join(described, " ")
}

func TestRouting(t *testing.T) {
	paid := SinkRule{Filter: ".paid", Transform: "{n}"}
	for name, c := range map[string]struct {
		options    Options
		binding    spec.Binding
		body, want string
	}{
		"each sink gets its own copy": {
			Options{Sinks: []SinkRule{{}, paid, {Queues: []string{"refunds"}}}},
			spec.Binding{},
			`{"n":1,"paid":true}`, `0:{"n":1,"paid":true} 1:{"n":1}`,
		},
		"no sink takes it": {Options{Sinks: []SinkRule{paid}}, spec.Binding{}, `{"n":1}`, "fails:route"},
		"no sink takes it, with dead letters": {
			Options{Sinks: []SinkRule{paid}, DeadLetters: true}, spec.Binding{}, `{"n":1}`, `letter:route:{"n":1}`,
		},
		"one sink's stage fails": {
			Options{Sinks: []SinkRule{{Transform: "1"}, {}}, DeadLetters: true}, spec.Binding{}, `{"n":1}`, `letter:transform:{"n":1} 1:{"n":1}`,
		},
		"a raw sink gets a split message once": {
			Options{Sinks: []SinkRule{{Raw: true}, {}}}, spec.Binding{Split: "json"}, `[{"n":1},{"n":2}]`, `0:raw:[{"n":1},{"n":2}] 1:{"n":1} 1:{"n":2}`,
		},
		"a raw sink gets what a stage rejects": {
			Options{Sinks: []SinkRule{{Raw: true}, {}}, DeadLetters: true}, spec.Binding{Key: ".id"}, `{ }`, `letter:key:{} 0:raw:{ }`,
		},
		"a raw sink does not get what is dropped": {Options{Sinks: []SinkRule{{Raw: true}}}, spec.Binding{Filter: "false"}, `{}`, ""},
		"an edited message has no _meta but its own": {
			Options{Sinks: []SinkRule{{Raw: true, Edited: true}}}, spec.Binding{Transform: ".n += 1"}, `{"n":1,"_meta":7}`, `0:raw:{"n":2,"_meta":7}`,
		},
	} {
		if got := outputs(t, bind(t, c.options, c.binding), withBody(c.body)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestRoutingThatRejectsEverythingIsFatal(t *testing.T) {
	s := bind(t, Options{Sinks: []SinkRule{{Filter: "false"}}, RejectionLimit: 2}, spec.Binding{})
	for i, wantErr := range []bool{false, false, true} {
		if _, err := collect(s.Run(t.Context(), &document.Message{ID: fmt.Sprint(i), Body: []byte("{}")})); (err != nil) != wantErr {
			t.Errorf("message %d gave %v", i, err)
		}
	}
	if s.Fatal() == nil || !s.Stats().Failing {
		t.Error("the stages are not failing")
	}
}

func textAttribute(name, value string) document.Attribute {
	return document.Attribute{Name: name, DataType: "String", Value: []byte(value)}
}

func TestAttributesFollowATransformedDocument(t *testing.T) {
	icon := document.Attribute{Name: "icon", DataType: "Binary", Value: []byte{0xfb, 0xff}}
	m := withBody("{}")
	m.Attributes = []document.Attribute{icon, {Name: "masked", DataType: "Number", Value: []byte("7")}, textAttribute("nulled", "secret"), textAttribute("removed", "secret")}
	s := bind(t, Options{}, spec.Binding{Transform: `._meta.messageAttributes |= (.masked.stringValue = "***" | .nulled = null | del(.removed))`})
	results, err := collect(s.Run(t.Context(), m))
	if got, want := fmt.Sprint(results[0].Outputs[0].Message.Attributes), fmt.Sprint([]document.Attribute{icon, textAttribute("masked", "***")}); err != nil || got != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
