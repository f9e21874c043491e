package capture_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// failReceives makes one queue answer each receive with an error, or with none if code is empty.
func failReceives(q *harness.Queue, code string) {
	q.Local.Intercept(func(call localsqs.Call) (fault localsqs.Fault) {
		if call.Action == "ReceiveMessage" && call.Queue == q.Name {
			fault.Error = code
		}
		return fault
	})
}

func deleteQueue(t *testing.T, q *harness.Queue) {
	_, err := q.Client.DeleteQueue(t.Context(), &sqs.DeleteQueueInput{QueueUrl: &q.URL})
	harness.Must(t, err)
}

func TestADeniedQueueIsRetriedWhileTheOthersGoOn(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	denied, healthy := s.CreateQueue("denied").Fill(1), s.CreateQueue("healthy")
	w := s.SourceSQS("capture", "denied", "healthy", "--sink", "-").Watch(t)
	denied.AwaitDepth(harness.Depth{})

	failReceives(denied, "AccessDenied")
	denied.Fill(1) // ends the poll that is already open
	w.Await(harness.Samples{`queue_failing{queue="denied"}`: 1, `queue_failing{queue="healthy"}`: 0})
	healthy.Fill(5).AwaitDepth(harness.Depth{})

	failReceives(denied, "")
	denied.Fill(5).AwaitDepth(harness.Depth{})
	w.Await(harness.Samples{`queue_failing{queue="denied"}`: 0})
	w.Signal(syscall.SIGTERM)
	harness.WantText(t, w.Wait().WantStatus(0).Stderr, "sqs:ReceiveMessage", denied.URL)
}

func TestADrainFinishesTheOtherQueuesWhenOneFails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		queues, code string
		status       int
	}{
		"denied":           {"app-bad app-good", "AccessDenied", 1},
		"deleted":          {"app-bad app-good", "QueueDoesNotExist", 1},
		"denied, prefix":   {"--queue-prefix app-", "AccessDenied", 1},
		"deleted, prefix":  {"--queue-prefix app-", "QueueDoesNotExist", 0},
		"deleted and both": {"app-bad --queue-prefix app-", "QueueDoesNotExist", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := harness.Embedded(t)
			good := s.CreateQueue("app-good").Fill(50)
			failReceives(s.CreateQueue("app-bad"), c.code)
			result := s.SourceSQS(strings.Fields("capture --sink - --drain " + c.queues)...).Run(t).WantStatus(c.status)
			good.WantEachOnce(result.Docs())
			if c.status != 0 {
				harness.WantText(t, result.LastLine(), "app-bad")
			}
		})
	}
}

func TestAPrefixCapturesANewQueueAndDropsTheMetricsOfADeletedOne(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	first := s.CreateQueue("app-first").Fill(1)
	w := s.SourceSQS("capture", "--queue-prefix", "app-", "--split", "lines", "--sink", "-", "--dlq", "file:"+t.TempDir()).Watch(t)
	first.AwaitDepth(harness.Depth{})
	harness.WantText(t, w.Exposition(), `queue="app-first"`, "\napp_opensearch_")

	deleteQueue(t, first)
	s.CreateQueue("app-second").Fill(5).AwaitDepth(harness.Depth{})
	harness.Eventually(t, "the deleted queue's metrics to go", func() bool { return !strings.Contains(w.Exposition(), "app-first") })
}

func TestAPrefixsStagesApplyHoweverItsQueuesAreChosen(t *testing.T) {
	t.Parallel()
	config := harness.WriteConfig(t, "bindings: [{queuePrefix: app-, transform: '.masked = true'}]")
	for _, queues := range []string{"", "app-one", "--queue-prefix app-o"} {
		q := harness.Embedded(t).CreateQueue("app-one").Fill(1)
		args := append(strings.Fields("capture --sink - --max-messages 1 "+queues), "--config", config)
		harness.WantText(t, q.SourceSQS(args...).Run(t).WantStatus(0).Stdout, `"masked":true`)
	}
	wider := harness.Embedded(t).SourceSQS("capture", "--sink", "-", "--queue-prefix", "a", "--config", config)
	harness.WantText(t, wider.Run(t).WantStatus(2).Stderr, "bypass the file's stages")
}

func TestADrainOfAPrefixWithNoQueuesSucceeds(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	result := s.SourceSQS("capture", "--queue-prefix", "app-", "--sink", "-", "--drain").Run(t).WantStatus(0)
	harness.WantText(t, result.Stderr, "no queue to capture")
	if n := s.Local.Requests()["ListQueues"]; n != 1 {
		t.Errorf("the queues were listed %d times", n)
	}
}

func TestValidateCoversAPrefix(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("app-one")
	harness.WantText(t, q.SourceSQS("validate", "--queue-prefix", "app-").Run(t).WantStatus(0).Stdout, q.URL)
	harness.WantText(t, q.SourceSQS("validate", "--queue-prefix", "app-", "--policy").Run(t).WantStatus(0).Stdout,
		"sqs:ListQueues", `"arn:aws:sqs:us-east-1:*:app-*"`)
	q.Fail("ListQueues", localsqs.Fault{Error: "AccessDenied"})
	harness.WantText(t, q.SourceSQS("validate", "--queue-prefix", "app-").Run(t).WantStatus(1).LastLine(), "sqs:ListQueues")
}

func TestABadPrefixIsRefused(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	for prefix, want := range map[string]string{"": "is empty", " ": "the start of a queue's name", "app-*": "no wildcard", "a.b": "the start of"} {
		harness.WantText(t, s.SourceSQS("capture", "--sink", "-", "--queue-prefix", prefix).Run(t).WantStatus(2).Stderr, "--queue-prefix", want)
	}
	for bindings, want := range map[string]string{
		`{queuePrefix: ""}`:                  "queuePrefix that is not empty",
		`{queuePrefix: "${UNSET:-}"}`:        "queuePrefix that is not empty",
		`{queuePrefix: "${UNSET}"}`:          "needs the variable UNSET",
		`{queuePrefix: a, queueUrl: b}`:      "keep one",
		`{queuePrefix: a}, {queuePrefix: a}`: "an earlier binding",
	} {
		config := harness.WriteConfig(t, "bindings: [%s]", bindings)
		harness.WantText(t, s.SourceSQS("capture", "--sink", "-", "--config", config).Run(t).WantStatus(2).Stderr, want)
	}
}

func TestAReplayUsesTheStagesOfTheLongestPrefix(t *testing.T) {
	t.Parallel()
	q, letters := harness.Embedded(t).CreateQueue("app-one").Fill(1), "file:"+t.TempDir()
	q.SourceSQS("capture", "--queue-prefix", "app-", "--transform", `error("no")`, "--sink", "-", "--dlq", letters, "--drain").Run(t).WantStatus(0)
	config := harness.WriteConfig(t, "bindings: [{queuePrefix: a, transform: '.by = 1'}, {queuePrefix: app-, transform: '.by = 2'}]")
	harness.WantText(t, q.SourceSQS("dlq", "replay", letters, "--config", config, "--sink", "-").Run(t).WantStatus(0).Stdout, `"by":2`)
}
