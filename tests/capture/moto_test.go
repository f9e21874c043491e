package capture_test

import (
	"slices"
	"testing"

	"source-sqs/tests/harness"
)

// fillMoto keeps the queues shallow, since moto slows with their depth.
func fillMoto(t *testing.T) (s *harness.Server, standard, fifo *harness.Queue) {
	t.Helper()
	s = harness.Moto(t)
	return s, s.CreateQueue("orders").Fill(25), s.CreateQueue("payments.fifo").Fill(25)
}

func TestMotoToStdout(t *testing.T) {
	t.Parallel()
	s, standard, fifo := fillMoto(t)

	docs := s.SourceSQS("capture", standard.Name, fifo.URL, "--sink", "-", "--drain").Run(t).WantStatus(0).Docs()

	standard.WantEachOnce(docs)
	fifo.WantEachOnce(docs)
}

func TestMotoToFlow(t *testing.T) {
	t.Parallel()
	harness.InEachCodec(t, func(t *testing.T, c harness.Codec) {
		s, standard, fifo := fillMoto(t)
		queues := []*harness.Queue{standard, fifo}
		capture := s.FlowCapture(queues...)

		flow := harness.StartFlow(t, c)
		validated := flow.Call(harness.FlowRequest{Validate: capture}).Validated
		if validated == nil || len(validated.Bindings) != len(queues) {
			t.Fatalf("Validated = %+v, want a binding for each queue", validated)
		}
		for i, b := range validated.Bindings {
			if !slices.Equal(b.ResourcePath, []string{queues[i].URL}) {
				t.Errorf("binding %d has the path %q, want its queue's URL", i, b.ResourcePath)
			}
		}
		if flow.Call(harness.FlowRequest{Apply: &harness.FlowTask{Capture: capture}}).Applied == nil {
			t.Error("Apply was not answered")
		}
		flow.CloseSession().WantStatus(0)

		flow = harness.StartFlow(t, c)
		flow.Open(capture)
		docs := flow.Commit(standard.Sent + fifo.Sent)
		for _, q := range queues {
			q.AwaitDepth(harness.Depth{})
			q.WantEachOnce(docs)
		}
		for _, d := range docs {
			if d.Meta.QueueURL != queues[d.Binding].URL {
				t.Errorf("a message of %s came in binding %d", d.Meta.QueueURL, d.Binding)
			}
		}
		flow.CloseSession().WantStatus(0)
	})
}
