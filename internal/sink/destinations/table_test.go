package destinations

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/spec"
)

func TestEveryRowIsComplete(t *testing.T) {
	fields := map[string]bool{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[config.Sink]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = true
	}
	unused := maps.Clone(fields)
	for _, row := range Table() {
		if row.Open == nil || row.Syntax == "" {
			t.Errorf("%s needs a syntax and exactly one constructor", row.Kind)
		}
		if target, _ := Resolve(config.Sink{URL: spec.Secret(row.Completion)}); target.Kind != row.Kind {
			t.Errorf("the completion of %s selects %q", row.Kind, target.Kind)
		}
		for _, option := range row.options {
			if !fields[option] {
				t.Errorf("%s takes %s, which is not a field of config.Sink", row.Kind, option)
			}
			delete(unused, option)
		}
	}
	for option := range unused {
		if option != "" && option != "-" && !(Row{}).Accepts(option) { // every row takes some
			t.Errorf("no destination takes %s", option)
		}
	}
}
