package oncall_test

import (
	"testing"

	"source-sqs/tests/harness"
)

func TestUsingUpDeliveriesNeedsConsent(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"peek":    {"peek", "orders"},
		"record":  {"record", "orders"},
		"filter":  {"redrive", "orders", "--to", "dead", "--filter", ".n < 0"},
		"dry run": {"redrive", "orders", "--to", "dead", "--dry-run"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := sourceOf(harness.Embedded(t).CreateQueue("dead"), "orders").Fill(3)
			harness.WantText(t, q.SourceSQS(args...).Run(t).WantStatus(2).Stderr, "redrive policy", "its only delivery", "--yes")
			if n := q.Local.Requests()["ReceiveMessage"]; n > 0 {
				t.Errorf("it received %d times", n)
			}
			q.SourceSQS(append(args, "--yes")...).Run(t).WantStatus(0)
		})
	}
}

func TestAShorterRetentionNeedsConsentIfThereAreMessages(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	inFlight := s.CreateQueue("in-flight").Fill(1)
	receive(inFlight)
	for _, q := range []*harness.Queue{s.CreateQueue("waiting").Fill(1), s.CreateQueue("delayed", "DelaySeconds=900").Fill(1), inFlight} {
		for _, flag := range []string{"--retention=1h", "--attribute=MessageRetentionPeriod=3600"} {
			harness.WantText(t, s.SourceSQS("queue", "set", q.Name, flag).Run(t).WantStatus(2).Stderr, "1 message", "--yes")
		}
		if got := q.Attributes()["MessageRetentionPeriod"]; got != "345600" {
			t.Errorf("the retention of %s is %s", q.Name, got)
		}
	}
	s.SourceSQS("queue", "set", "waiting", "--retention=5d").Run(t).WantStatus(0)
	s.SourceSQS("queue", "set", "waiting", "--retention=1h", "--yes").Run(t).WantStatus(0)
	s.SourceSQS("queue", "set", s.CreateQueue("empty").Name, "--retention=1h").Run(t).WantStatus(0)
}

func TestReplayingSeveralQueuesIntoOneNeedsConsent(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"format: raw", "format: json"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			orders, url := harness.Embedded(t).CreateQueue("orders").Fill(3), "file:"+t.TempDir()
			archive(orders, url, "UNUSED=", format)
			archive(orders.CreateQueue("payments").Fill(4), url, "UNUSED=", format)
			replay := func(flags ...string) harness.Outcome {
				return orders.SourceSQS(append([]string{"replay", url, "--sink", "sqs:orders"}, flags...)...).Run(t)
			}
			harness.WantText(t, replay().WantStatus(2).Stderr, "several queues", "payments", "--yes")
			orders.WantLeft(0)
			replay("--filter", `._meta.queueUrl | endswith("orders")`).WantStatus(0)
			orders.WantLeft(3)
			replay("--yes").WantStatus(0)
			orders.WantLeft(10)
		})
	}
}
