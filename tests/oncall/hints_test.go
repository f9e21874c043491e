package oncall_test

import (
	"strings"
	"testing"
	"time"

	"source-sqs/tests/harness"
)

func TestAMistypedPathIsNamedWhenNothingMatches(t *testing.T) {
	t.Parallel()
	const fields = `"error":{"type":"T1"},"card":"` + card + `"`
	url := writeArchive(t, map[string]string{"a.jsonl": `{` + fields + `,"_meta":{"queueUrl":"dead","messageId":"m"}}` + "\n"})
	for _, line := range []string{"peek dead", "redrive dead --to orders", "redrive dead --to orders --dry-run", "replay URL --sink -"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			dead := send(harness.Embedded(t).CreateQueue("dead"), "{"+fields+"}")
			dead.CreateQueue("orders")
			logOf := func(filter string, status int) string {
				return dead.SourceSQS(append(strings.Fields(strings.Replace(line, "URL", url, 1)), "--filter", filter)...).Run(t).WantStatus(status).Stderr
			}
			log := logOf(`.eror.type == "T1"`, 0)
			harness.WantText(t, log, "Nothing matched", "did you mean .error.type?")
			wantNoCard(t, log)
			if line != "peek dead" { // which moves nothing
				harness.WantText(t, logOf(`.eror.type != "T1"`, 1), "filter failed", "did you mean .error.type?")
			}
			for _, filter := range []string{`.error.type == "T2"`, `.cause == null`} {
				if log := logOf(filter, 0); strings.Contains(log, "Nothing matched") {
					t.Errorf("%s gave %s", filter, log)
				}
			}
		})
	}
}

func TestAReplayBlamesTheFilterThatDroppedEverything(t *testing.T) {
	t.Parallel()
	url := writeArchive(t, map[string]string{"a.jsonl": documentAt(1, time.Now(), "")})
	config := harness.WriteConfig(t, "bindings: [{queueUrl: orders, filter: .N == 1, transform: .added = 1}]")
	result := harness.SourceSQS("replay", url, "--sink", "-", "--config", config, "--stages", "run", "--filter", ".added == 1").Run(t).WantStatus(0)
	harness.WantText(t, result.Stderr, "did you mean .n?")
}

func TestMistakenTargetsAndFlagsNameTheFix(t *testing.T) {
	t.Parallel()
	q, url := harness.Embedded(t).CreateQueue("dead"), writeArchive(t, map[string]string{"a.jsonl": documentAt(1, time.Now(), "")})
	for want, args := range map[string][]string{
		"give file:./failed":   {"redrive", "dead", "--to", "./failed"},
		"give file:out/failed": {"redrive", "dead", "--to", "out/failed"},
		"write sqs:%{queue}":   {"replay", url, "--sink", "sqs:%{qeue}"},
		"has nothing to run":   {"replay", url, "--sink", "-", "--stages", "run"},
	} {
		harness.WantText(t, q.SourceSQS(args...).Run(t).WantStatus(2).Stderr, want)
	}
	for _, flags := range [][]string{{"--filter", ".n"}, {"--config", harness.WriteConfig(t, "bindings: [{queueUrl: orders}]")}} {
		q.SourceSQS(append([]string{"replay", url, "--sink", "-", "--stages", "run"}, flags...)...).Run(t).WantStatus(0)
	}
}
