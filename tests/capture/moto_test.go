package tests

import (
	"slices"
	"testing"
)

// fillMoto keeps the queues shallow, since moto slows with their depth.
func fillMoto(t *testing.T) (s *server, standard, fifo *queue) {
	t.Helper()
	s = moto(t)
	return s, s.createQueue("orders").fill(25), s.createQueue("payments.fifo").fill(25)
}

func TestMotoToStdout(t *testing.T) {
	t.Parallel()
	s, standard, fifo := fillMoto(t)

	docs := s.sourceSQS("capture", standard.name, fifo.url, "--sink", "-", "--drain").run(t).wantStatus(0).docs()

	standard.wantEachOnce(docs)
	fifo.wantEachOnce(docs)
}

func TestMotoToFlow(t *testing.T) {
	t.Parallel()
	inEachCodec(t, func(t *testing.T, c codec) {
		s, standard, fifo := fillMoto(t)
		queues := []*queue{standard, fifo}
		capture := s.flowCapture(queues...)

		flow := startFlow(t, c)
		validated := flow.call(flowRequest{Validate: capture}).Validated
		if validated == nil || len(validated.Bindings) != len(queues) {
			t.Fatalf("Validated = %+v, want a binding for each queue", validated)
		}
		for i, b := range validated.Bindings {
			if !slices.Equal(b.ResourcePath, []string{queues[i].url}) {
				t.Errorf("binding %d has the path %q, want its queue's URL", i, b.ResourcePath)
			}
		}
		if flow.call(flowRequest{Apply: &flowTask{capture}}).Applied == nil {
			t.Error("Apply was not answered")
		}
		flow.hangUp().wantStatus(0)

		flow = startFlow(t, c)
		flow.open(capture)
		docs := flow.commit(standard.sent + fifo.sent)
		for _, q := range queues {
			q.awaitDepth(depth{})
			q.wantEachOnce(docs)
		}
		for _, d := range docs {
			if d.Meta.QueueURL != queues[d.binding].url {
				t.Errorf("a message of %s came in binding %d", d.Meta.QueueURL, d.binding)
			}
		}
		flow.hangUp().wantStatus(0)
	})
}
