package stage

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"source-sqs/internal/format"
	"source-sqs/spec"
)

func TestOnlyTheDamagedLineOfJSONLinesIsRejected(t *testing.T) {
	content := strings.Join([]string{`{"a":1}`, `{"a":x}`, `{"a":2}{"a":3}`, ` {"a":4}`, `{"a":6}`, ""}, "\n")
	s := bind(t, Options{DeadLetters: true}, spec.Binding{Split: "auto"})
	var got []string
	for result, err := range s.RunFile(t.Context(), withBody(""), format.Input{Stream: strings.NewReader(content)}) {
		if err != nil {
			t.Fatal(err)
		}
		fields, _, _ := strings.Cut(string(result.Document), `,"_meta"`)
		if result.Rejection != nil {
			fields = "rejected"
		}
		got = append(got, fmt.Sprint(result.Part, " ", fields))
	}
	want := []string{`0 {"a":1`, "1 rejected", `2 {"a":2`, `3 {"a":3`, `4 {"a":4`, `5 {"a":6`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMaskCoversTheArrayOfABatch(t *testing.T) {
	const batch = `{"logGroup":"g","logStream":"s","logEvents":[{"message":"SECRET"}]}`
	s := bind(t, Options{}, spec.Binding{Split: "auto", Mask: spec.Mask{"logevents": spec.MaskDrop}})
	results, err := collect(s.Run(t.Context(), withBody(batch)))
	if err != nil || len(results) != 1 || len(results[0].Outputs) != 1 || strings.Contains(string(results[0].Outputs[0].Document), "SECRET") {
		t.Errorf("got %+v and %v", results, err)
	}
}
