package cli_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// squeezed takes the alignment out of a table.
func squeezed(table string) string { return regexp.MustCompile(` +`).ReplaceAllString(table, " ") }

func onEachServer(t *testing.T, test func(*testing.T, *harness.Server)) {
	for name, start := range map[string]func(*testing.T) *harness.Server{"embedded": harness.Embedded, "moto": harness.Moto} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func TestQueueFromCreationToDeletion(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, s *harness.Server) {
		run := func(status int, args ...string) harness.Outcome {
			t.Helper()
			return s.SourceSQS(append([]string{"queue"}, args...)...).Run(t).WantStatus(status)
		}
		name := "payments"
		run(0, "create", name+"-dead.fifo")
		create := []string{
			"create", name, "--fifo", "--content-deduplication", "--retention", "14d", "--visibility-timeout", "90",
			"--dead-letter-queue", name + "-dead.fifo", "--max-receives", "3", "--attribute", "maximummessagesize=2048",
		}
		created := run(0, create...)
		q := s.FindQueue(name + ".fifo").Fill(1)
		harness.WantText(t, created.Stdout, q.URL+"\n")
		harness.WantText(t, run(0, "create", q.Name, "--retention", "14d", "--json").Stdout, `"existed": true`)
		harness.WantText(t, run(1, "create", q.Name, "--retention", "1d").LastLine(), "other settings", "MessageRetentionPeriod is `1209600`, not `86400`")
		harness.WantText(t, run(1, "create", name, "--dead-letter-queue", q.Name).LastLine(), "of the same kind")

		arn := q.Attributes()["QueueArn"]
		for _, queue := range []string{q.Name, q.URL, arn} {
			harness.WantText(t, squeezed(run(0, "info", queue).Stdout), "Kind FIFO", "Backlog 1\n", "Retention 14 days", "timeout 1 minute 30 seconds",
				"Largest message 2 KiB", "Content deduplication yes", "after 3 deliveries, a message moves to "+strings.Replace(arn, ".fifo", "-dead.fifo", 1))
		}
		harness.WantText(t, run(0, "info", q.Name, "--json").Stdout, `"maxReceiveCount": 3`, `"MaximumMessageSize": "2048"`)
		harness.WantText(t, squeezed(run(0, "list", name).Stdout), "NAME KIND BACKLOG IN FLIGHT DELAYED\n"+name+"-dead.fifo FIFO 0 0 0\n"+q.Name+" FIFO 1 0 0\n")

		for _, verb := range []string{"purge", "delete"} {
			harness.WantText(t, run(2, verb, q.Name).Stderr, "pass --yes")
			harness.WantText(t, run(2, verb, strings.Replace(arn, harness.Region, "eu-west-1", 1), "--yes").Stderr, "pass --region eu-west-1")
		}
		q.WantLeft(1)
		harness.WantText(t, run(0, "purge", arn, "--yes").Stdout, "was purged; it held about 1 message.")
		q.WantLeft(0)
		harness.WantText(t, run(0, "delete", q.URL, "--yes", "--json").Stdout, `"result": "deleted"`)
		harness.WantText(t, run(1, "info", q.Name).LastLine(), q.Name, "check the queue's URL")
	})
}

func TestQueueCreateRespectsRegionsAndAccounts(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	elsewhere := strings.Replace(s.CreateQueue("dead").Attributes()["QueueArn"], harness.Region, "eu-west-1", 1)
	result := s.SourceSQS("queue", "create", "orders", "--dead-letter-queue", elsewhere).Run(t).WantStatus(2)
	harness.WantText(t, result.Stderr, "the dead-letter queue is in eu-west-1")
	harness.WantText(t, s.SourceSQS("queue", "list", "orders").Run(t).WantStatus(0).Stderr, "Found no queues with that prefix", "prefix=orders ", "region="+harness.Region)

	result = s.SourceSQS("queue", "create", "arn:aws:sqs:"+harness.Region+":999999999999:orders").Run(t).WantStatus(1)
	harness.WantText(t, result.LastLine(), "and not 999999999999")
}

func TestQueueListPagesPastQueuesThatCannotBeRead(t *testing.T) {
	t.Parallel()
	const queues = 1005
	s := harness.Embedded(t)
	for i := range queues {
		_, err := s.Local.CreateQueue(fmt.Sprintf("q%04d", i), nil)
		harness.Must(t, err)
	}
	s.Local.Intercept(func(call localsqs.Call) localsqs.Fault {
		return localsqs.Fault{Error: map[string]string{"q0001": "AccessDenied", "q0002": "QueueDoesNotExist"}[call.Queue]}
	})

	result := s.SourceSQS("queue", "list", "q000").Run(t).WantStatus(0)
	harness.WantText(t, squeezed(result.Stdout), "q0001 standard ? ? ? (access denied)\nq0002 standard ? ? ? (just deleted, or not allowed)\nq0003 standard 0 0 0\n")
	harness.WantText(t, result.Stderr, "Some queues could not be read", "count=2 ", "allow sqs:GetQueueAttributes")

	var list struct {
		Queues []struct {
			Name, Error string
			Backlog     *int
		}
	}
	harness.Must(t, json.Unmarshal([]byte(s.SourceSQS("queue", "list", "--json").Run(t).WantStatus(0).Stdout), &list))
	if len(list.Queues) != queues {
		t.Fatalf("listed %d queues, want %d", len(list.Queues), queues)
	}
	for i, q := range list.Queues {
		if unread := i == 1 || i == 2; q.Name != fmt.Sprintf("q%04d", i) || (q.Backlog == nil) != unread || (q.Error != "") != unread {
			t.Errorf("row %d is %+v", i, q)
		}
	}
}

func TestQueueInfoKeepsControlsOffATerminal(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders", "Policy=\x1b[2J\u009b2J\x7f")
	harness.WantText(t, q.SourceSQS("queue", "info", q.Name).Run(t).WantStatus(0).Stdout, `\x1b[2J\u009b2J\x7f`)
	harness.WantText(t, q.SourceSQS("queue", "info", q.Name, "--json").Run(t).WantStatus(0).Stdout, `\u001b[2J\u009b2J\u007f`)
}

func TestToolboxRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	for args, cause := range map[string]string{
		"queue lsit":     "did you mean list",
		"queue list a b": `unexpected argument "b"`,
		"queue info":     "name a queue",
		"queue info a.b": "does not give a queue's name",

		"queue create my.queue":                                "cannot name a queue",
		"queue create q --dead-letter-queue=":                  "--dead-letter-queue is empty",
		"queue create q --dead-letter-queue a.b":               "--dead-letter-queue does not give a queue's name",
		"queue create a/b":                                     "cannot name a queue",
		"queue create --fifo " + strings.Repeat("q", 76):       "cannot name a queue",
		"queue create q --retention 15d":                       "--retention must be from 1 minute to 14 days",
		"queue create q --delay soon":                          "--delay must be a whole number of seconds",
		"queue create q --content-deduplication":               "add --fifo",
		"queue create q --max-receives 3":                      "needs --dead-letter-queue",
		"queue create q --attribute Policy":                    "NAME=VALUE",
		"queue create q --delay 1s --attribute DelaySeconds=2": "DelaySeconds is set twice",

		"record":                    "name a queue",
		"record q --max-messages 0": "--max-messages must be 1 or more",
		"record q --timeout 1h":     "at most 15m",
		"local --listen :65536":     "a port from 0 to 65535",
	} {
		harness.WantText(t, harness.SourceSQS(strings.Fields(args)...).Run(t).WantStatus(2).Stderr, cause)
	}
}
