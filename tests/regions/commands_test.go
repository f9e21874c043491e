package regions_test

import (
	"path/filepath"
	"testing"

	"source-sqs/tests/harness"
)

func TestCommandsUseTheBindingsRegionAndRole(t *testing.T) {
	w := newWorld(t)
	w.requireRole()
	orders, dead := w.eu.CreateQueue("orders"), w.eu.CreateQueue("dead").Fill(2)
	usOrders, usDead := w.us.CreateQueue("orders").Fill(1), w.us.CreateQueue("dead")
	archive := "file:" + filepath.Join(t.TempDir(), "archive")
	config := harness.WriteConfig(t, `
bindings:
  - orders
  - {queueUrl: orders, name: eu-orders, region: eu-west-1, roleArn: %q}
  - {queueUrl: %q, roleArn: %[1]q}
sink: %[3]q
`, role, dead.Attributes()["QueueArn"], archive)
	run := func(status int, args ...string) harness.Outcome {
		t.Helper()
		return w.SourceSQS(append(args, "--config", config)...).Run(t).WantStatus(status)
	}

	harness.WantText(t, run(0, "peek", "dead").Stderr, "Looked at 2 messages")
	harness.WantText(t, run(0, "record", "dead").Stderr, "Recorded 2 messages")
	harness.WantText(t, run(0, "queue", "info", "eu-orders").Stdout, "arn:aws:sqs:eu-west-1:")
	harness.WantText(t, run(2, "queue", "purge", "dead", "--yes", "--region", "us-east-1").Stderr, "the queue is in eu-west-1")
	run(0, "redrive", "dead", "--to", "orders")
	run(0, "send", "eu-orders", "{}")
	dead.WantLeft(0)
	orders.WantLeft(3)

	run(0, "capture", "--drain")
	orders.WantLeft(0)
	run(0, "replay", archive, "--sink", "sqs:%{queue}", "--yes")
	orders.WantLeft(3)
	usOrders.WantLeft(1)
	usDead.WantLeft(0)
}

func TestAPrefixInTwoRegionsNeedsAQueuesRegion(t *testing.T) {
	w := newWorld(t)
	us, eu := w.us.CreateQueue("app-us").Fill(1), w.eu.CreateQueue("app-eu").Fill(1)
	config := harness.WriteConfig(t, "bindings: [{queuePrefix: app-}, {queuePrefix: app-, region: eu-west-1, transform: '.place = \"Europe\"'}]\nsink: '-'\n")
	harness.WantText(t, w.SourceSQS("peek", eu.Name, "--config", config).Run(t).WantStatus(2).Stderr, "give the queue's URL or ARN")
	harness.WantText(t, w.SourceSQS("peek", eu.Attributes()["QueueArn"], "--config", config).Run(t).WantStatus(0).Stdout, "Europe")
	w.SourceSQS("capture", "--queue-prefix", "app-", "--config", config, "--drain").Run(t).WantStatus(0)
	us.WantLeft(0)
	eu.WantLeft(0)
}

func TestQueueCommandsActOnANamedBindingsQueueAndSayWhichItIs(t *testing.T) {
	w := newWorld(t)
	us := w.us.CreateQueue("orders").Fill(1)
	config := harness.WriteConfig(t, "bindings: [orders, {queueUrl: orders, name: eu, region: eu-west-1}]\nsink: '-'\n")
	run := func(status int, args ...string) harness.Outcome {
		t.Helper()
		return w.SourceSQS(append(args, "--config", config)...).Run(t).WantStatus(status)
	}
	const note = " (binding eu, region eu-west-1)"

	harness.WantText(t, run(1, "queue", "info", "eu").Stderr, note)
	harness.WantText(t, run(1, "capture", "--drain").Stderr, note)
	harness.WantText(t, run(0, "queue", "create", "eu").Stdout, "/orders\n")
	arn := w.eu.FindQueue("orders").Fill(2).Attributes()["QueueArn"]
	harness.WantText(t, run(0, "peek", arn).Stdout, `"queueName":"eu"`)
	harness.WantText(t, run(2, "queue", "set", "eu", "--retention", "1m").Stderr, note)
	harness.WantText(t, run(0, "queue", "purge", "eu", "--yes").Stdout, "orders"+note+" was purged")
	us.WantLeft(1)
}
