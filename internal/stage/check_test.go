package stage

import (
	"testing"

	"source-sqs/spec"
)

func TestDeletesNeedAnOrder(t *testing.T) {
	for _, c := range []struct {
		binding spec.Binding
		refused bool
	}{
		{spec.Binding{QueueURL: "changes"}, true},
		{spec.Binding{QueuePrefix: "changes-"}, true},
		{spec.Binding{QueueURL: "changes.fifo"}, false},
		{spec.Binding{QueueURL: "changes", Version: ".seq"}, false},
		{spec.Binding{QueueURL: "changes", Time: ".at"}, false},
	} {
		var problems []string
		c.binding.Key, c.binding.DeleteWhen = ".id", ".gone"
		if Check(c.binding, func(_, text string) { problems = append(problems, text) }); (problems != nil) != c.refused {
			t.Errorf("%+v: %q", c.binding, problems)
		}
	}
}
