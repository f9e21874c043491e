package discover

import (
	"testing"

	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

func TestDeletesWithoutAnOrderAreARisk(t *testing.T) {
	for _, c := range []struct {
		binding  spec.Binding
		fifo     bool
		warnings int
	}{
		{spec.Binding{DeleteWhen: ".gone"}, false, 1},
		{spec.Binding{DeleteWhen: ".gone"}, true, 0},
		{spec.Binding{DeleteWhen: ".gone", Version: ".seq"}, false, 0},
		{spec.Binding{DeleteWhen: ".gone", Time: ".at"}, false, 0},
	} {
		if got := risks(c.binding, sqsmodel.Queue{FIFO: c.fifo}, nil); len(got) != c.warnings {
			t.Errorf("%+v: %q", c, got)
		}
	}
}
