package tests

import (
	"testing"

	"source-sqs/internal/sqs/localsqs"
)

func TestDeniedDeleteIsFoundBeforeReceiving(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(5)
	q.fail("DeleteMessage", localsqs.Fault{Error: "AccessDenied"})

	for _, args := range [][]string{{"validate", q.url}, {"capture", q.url, "--sink", "-"}} {
		wantText(t, q.sourceSQS(args...).run(t).wantStatus(1).lastLine(), "sqs:DeleteMessage", q.name)
	}
	if n := q.local.Requests()["ReceiveMessage"]; n > 0 {
		t.Errorf("%d receives were made", n)
	}
}

func TestDeleteDeniedInMidRunNamesThePermission(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(1)
	p := q.sourceSQS("capture", q.url, "--sink", "-").start(t)
	q.awaitDepth(depth{})

	q.fail("DeleteMessage", localsqs.Fault{Error: "AccessDenied"})
	q.fill(5)

	wantText(t, p.finish().wantStatus(1).lastLine(), "sqs:DeleteMessage", q.name)
}

func TestDeleteDeniedUnderFlowNamesThePermission(t *testing.T) {
	t.Parallel()
	inEachCodec(t, func(t *testing.T, c codec) {
		q := embedded(t).createQueue("orders").fill(1)
		flow := startFlow(t, c)
		flow.open(q.flowCapture(q))
		flow.readCheckpoint()

		q.fail("DeleteMessage", localsqs.Fault{Error: "AccessDenied"})
		flow.send(flowRequest{Acknowledge: &flowAcknowledge{Checkpoints: 1}})

		wantText(t, flow.finish().wantStatus(1).flowError(), "sqs:DeleteMessage", q.name)
	})
}

func TestValidateWarnsOfDeniedVisibilityChanges(t *testing.T) {
	t.Parallel()
	const warning = "sqs:ChangeMessageVisibility is denied on orders"
	q := embedded(t).createQueue("orders")
	q.fail("ChangeMessageVisibility", localsqs.Fault{Error: "AccessDenied"})
	wantText(t, q.sourceSQS("validate", q.url).run(t).wantStatus(0).stderr, warning)

	flow := startFlow(t, protoCodec{})
	if flow.call(flowRequest{Validate: q.flowCapture(q)}).Validated == nil {
		t.Error("the validation failed under Flow")
	}
	wantText(t, flow.hangUp().wantStatus(0).stderr, warning)
}
