package destinations

import (
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/table"
	"source-sqs/spec"
)

func TestMistakesInTheColumnsOfAnIcebergSink(t *testing.T) {
	text := table.Spec{Type: "string"}
	for want, c := range map[string]config.Sink{
		"is a metadata column":            {Columns: map[string]table.Spec{"_POS": text}},
		"only in letter case":             {Columns: map[string]table.Spec{"a": text, "A": text}},
		"must be string":                  {Columns: map[string]table.Spec{"a": {Type: "text"}}},
		"of type string":                  {Columns: map[string]table.Spec{"a": text}, PartitionBy: []string{"day(a)"}},
		"cannot be false with deleteWhen": {KeepDocument: new(false)},
		"":                                {KeepDocument: new(false), Columns: map[string]table.Spec{"op": {Type: "string", From: "._meta.op"}}},
	} {
		got := ""
		target := Target{Config: c, bindings: []spec.Binding{{DeleteWhen: ".gone"}}}
		checkIcebergColumns(target, func(field, text string) { got += field + " " + text })
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("the mistakes are %q, want %q", got, want)
		}
	}
}

func TestAPreviewOfAnIcebergSinkCountsOnInference(t *testing.T) {
	c := config.Sink{URL: "iceberg+file:t", KeepDocument: new(false), Columns: map[string]table.Spec{"n": {Type: "integer"}}}
	for document, fits := range map[string]bool{`{"other":1}`: true, `{"n":"x"}`: false} {
		if err := (Target{Config: c}).CheckColumns(table.Row{Document: []byte(document)}); (err == nil) != fits {
			t.Errorf("%s gave %v", document, err)
		}
	}
}
