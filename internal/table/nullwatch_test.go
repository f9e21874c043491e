package table

import (
	"strings"
	"testing"
)

func TestAMistypedColumnIsReportedOnce(t *testing.T) {
	set, err := Compile(map[string]Spec{
		"totl": {Type: "string"}, "absent": {Type: "string"}, "exact": {Type: "string", From: ".totl?"},
		"price": {Type: "string"}, "prices": {Type: "string"}, "state": {Type: "string"},
	})
	if err != nil {
		t.Fatal(err)
	}
	for rows, beforeEnd := range map[int]int{2: 0, 100: 1, 250: 1} {
		var warnings []string
		w := set.WatchNulls(func(text string) { warnings = append(warnings, text) })
		for range rows / 2 {
			w.Observe([]byte(`{"total":"1","price":"2","states":"3"}`))
			w.Observe([]byte(`{"state":"4"}`))
		}
		if len(warnings) != beforeEnd {
			t.Errorf("after %d rows: %q", rows, warnings)
		}
		if w.End(); len(warnings) != 1 || !strings.Contains(warnings[0], `"totl" has been null in every row, and the documents have .total:`) {
			t.Errorf("at the end of %d rows: %q", rows, warnings)
		}
	}
}
