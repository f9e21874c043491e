package capture_test

import (
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestDeniedDeleteIsFoundBeforeReceiving(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(5)
	q.Fail("DeleteMessage", localsqs.Fault{Error: "AccessDenied"})

	for _, args := range [][]string{{"validate", q.URL}, {"capture", q.URL, "--sink", "-"}} {
		harness.WantText(t, q.SourceSQS(args...).Run(t).WantStatus(1).LastLine(), "sqs:DeleteMessage", q.Name)
	}
	if n := q.Local.Requests()["ReceiveMessage"]; n > 0 {
		t.Errorf("%d receives were made", n)
	}
}

func TestDeleteDeniedInMidRunNamesThePermission(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	p := q.SourceSQS("capture", q.URL, "--sink", "-").Start(t)
	p.ReadDocs(1)
	q.AwaitDepth(harness.Depth{})

	q.Fail("DeleteMessage", localsqs.Fault{Error: "AccessDenied"})
	q.Fill(5)

	harness.WantText(t, p.Finish().WantStatus(1).LastLine(), "sqs:DeleteMessage", q.Name)
}

func TestDeleteDeniedUnderFlowNamesThePermission(t *testing.T) {
	t.Parallel()
	harness.InEachCodec(t, func(t *testing.T, c harness.Codec) {
		q := harness.Embedded(t).CreateQueue("orders").Fill(1)
		flow := harness.StartFlow(t, c)
		flow.Open(q.FlowCapture(q))
		flow.ReadCheckpoint()

		q.Fail("DeleteMessage", localsqs.Fault{Error: "AccessDenied"})
		flow.Send(harness.FlowRequest{Acknowledge: &harness.FlowAcknowledge{Checkpoints: 1}})

		harness.WantText(t, flow.Finish().WantStatus(1).FlowError(), "sqs:DeleteMessage", q.Name)
	})
}

func TestValidateWarnsOfDeniedVisibilityChanges(t *testing.T) {
	t.Parallel()
	const warning = "sqs:ChangeMessageVisibility is denied on orders"
	q := harness.Embedded(t).CreateQueue("orders")
	q.Fail("ChangeMessageVisibility", localsqs.Fault{Error: "AccessDenied"})
	harness.WantText(t, q.SourceSQS("validate", q.URL).Run(t).WantStatus(0).Stderr, warning)

	flow := harness.StartFlow(t, harness.ProtoCodec{})
	if flow.Call(harness.FlowRequest{Validate: q.FlowCapture(q)}).Validated == nil {
		t.Error("the validation failed under Flow")
	}
	harness.WantText(t, flow.CloseSession().WantStatus(0).Stderr, warning)
}
