package stage

import (
	"strings"
	"testing"

	"source-sqs/spec"
)

func TestAMistypedFilterKeepsNothing(t *testing.T) {
	for filter, want := range map[string]string{
		`.eror.type != "InvalidCard"`:      "reads .eror.type, which no document has had: did you mean .error.type?",
		`.error.tpye != "InvalidCard"`:     "did you mean .error.type?",
		`all(.items[]; .pirce != 1)`:       "did you mean .items[].price?",
		`.eror.type? != "InvalidCard"`:     "",
		`.eror?.type != "InvalidCard"`:     "",
		`.eror.type == "InvalidCard"`:      "",
		`.cause.type != "InvalidCard"`:     "",
		`(.eror // .error).type != "Late"`: "",
	} {
		s := bind(t, Options{}, spec.Binding{Filter: filter})
		s.ChecksKept = true
		results, err := collect(s.Run(t.Context(), withBody(`{"error":{"type":"InvalidCard"},"items":[{"price":1}]}`)))
		if err != nil {
			t.Fatal(err)
		}
		got := results[0]
		if (got.Failure == nil) != (want == "") || want != "" && (len(got.Outputs) > 0 || !strings.Contains(got.Failure.Error(), want)) {
			t.Errorf("%s: got %v, want %q", filter, got.Failure, want)
		}
	}
}
