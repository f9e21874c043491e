package tests

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"source-sqs/internal/sqs/localsqs"
)

// squeezed takes the alignment out of a table.
func squeezed(table string) string { return regexp.MustCompile(` +`).ReplaceAllString(table, " ") }

func onEachServer(t *testing.T, test func(*testing.T, *server)) {
	for name, start := range map[string]func(*testing.T) *server{"embedded": embedded, "moto": moto} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func TestQueueFromCreationToDeletion(t *testing.T) {
	t.Parallel()
	onEachServer(t, func(t *testing.T, s *server) {
		run := func(status int, args ...string) outcome {
			t.Helper()
			return s.sourceSQS(append([]string{"queue"}, args...)...).run(t).wantStatus(status)
		}
		name := "payments"
		run(0, "create", name+"-dead.fifo")
		create := []string{
			"create", name, "--fifo", "--content-deduplication", "--retention", "14d", "--visibility-timeout", "90",
			"--dead-letter-queue", name + "-dead.fifo", "--max-receives", "3", "--attribute", "maximummessagesize=2048",
		}
		created := run(0, create...)
		q := s.findQueue(name + ".fifo").fill(1)
		wantText(t, created.stdout, q.url+"\n")
		wantText(t, run(0, "create", q.name, "--retention", "14d", "--json").stdout, `"existed": true`)
		wantText(t, run(1, "create", q.name, "--retention", "1d").lastLine(), "other settings", "MessageRetentionPeriod is `1209600`, not `86400`")
		wantText(t, run(1, "create", name, "--dead-letter-queue", q.name).lastLine(), "of the same kind")

		arn := q.attributes()["QueueArn"]
		for _, queue := range []string{q.name, q.url, arn} {
			wantText(t, squeezed(run(0, "info", queue).stdout), "Kind FIFO", "Backlog 1\n", "Retention 14 days", "timeout 1 minute 30 seconds",
				"Largest message 2 KiB", "Content deduplication yes", "after 3 deliveries, a message moves to "+strings.Replace(arn, ".fifo", "-dead.fifo", 1))
		}
		wantText(t, run(0, "info", q.name, "--json").stdout, `"maxReceiveCount": 3`, `"MaximumMessageSize": "2048"`)
		wantText(t, squeezed(run(0, "list", name).stdout), "NAME KIND BACKLOG IN FLIGHT DELAYED\n"+name+"-dead.fifo FIFO 0 0 0\n"+q.name+" FIFO 1 0 0\n")

		for _, verb := range []string{"purge", "delete"} {
			wantText(t, run(2, verb, q.name).stderr, "pass --yes")
			wantText(t, run(2, verb, strings.Replace(arn, region, "eu-west-1", 1), "--yes").stderr, "pass --region eu-west-1")
		}
		q.wantLeft(1)
		wantText(t, run(0, "purge", arn, "--yes").stdout, "was purged; it held about 1 message.")
		q.wantLeft(0)
		wantText(t, run(0, "delete", q.url, "--yes", "--json").stdout, `"result": "deleted"`)
		wantText(t, run(1, "info", q.name).lastLine(), q.name, "check the queue's URL")
	})
}

func TestQueueCreateHeedsRegionsAndAccounts(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	elsewhere := strings.Replace(s.createQueue("dead").attributes()["QueueArn"], region, "eu-west-1", 1)
	result := s.sourceSQS("queue", "create", "orders", "--dead-letter-queue", elsewhere).run(t).wantStatus(2)
	wantText(t, result.stderr, "the dead-letter queue is in eu-west-1")
	wantText(t, s.sourceSQS("queue", "list", "orders").run(t).wantStatus(0).stderr, "no queues in "+region+` that begin with "orders"`)

	result = s.sourceSQS("queue", "create", "arn:aws:sqs:"+region+":999999999999:orders").run(t).wantStatus(1)
	wantText(t, result.lastLine(), "and not 999999999999")
}

func TestQueueListPagesPastQueuesThatCannotBeRead(t *testing.T) {
	t.Parallel()
	const queues = 1005
	s := embedded(t)
	for i := range queues {
		_, err := s.local.CreateQueue(fmt.Sprintf("q%04d", i), nil)
		must(t, err)
	}
	s.local.Intercept(func(call localsqs.Call) localsqs.Fault {
		return localsqs.Fault{Error: map[string]string{"q0001": "AccessDenied", "q0002": "QueueDoesNotExist"}[call.Queue]}
	})

	result := s.sourceSQS("queue", "list", "q000").run(t).wantStatus(0)
	wantText(t, squeezed(result.stdout), "q0001 standard ? ? ? (access denied)\nq0002 standard ? ? ? (just deleted, or not allowed)\nq0003 standard 0 0 0\n")
	wantText(t, result.stderr, "2 queues could not be read", "allow sqs:GetQueueAttributes")

	var list struct {
		Queues []struct {
			Name, Error string
			Backlog     *int
		}
	}
	must(t, json.Unmarshal([]byte(s.sourceSQS("queue", "list", "--json").run(t).wantStatus(0).stdout), &list))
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
	q := embedded(t).createQueue("orders", "Policy=\x1b[2J\u009b2J\x7f")
	wantText(t, q.sourceSQS("queue", "info", q.name).run(t).wantStatus(0).stdout, `\x1b[2J\u009b2J\x7f`)
	wantText(t, q.sourceSQS("queue", "info", q.name, "--json").run(t).wantStatus(0).stdout, `\u001b[2J\u009b2J\u007f`)
}

func TestToolboxRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	for args, cause := range map[string]string{
		"queue lsit":     "did you mean list?",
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
		"local --listen :65536":     "a port up to 65535",
	} {
		wantText(t, sourceSQS(strings.Fields(args)...).run(t).wantStatus(2).stderr, cause)
	}
}
