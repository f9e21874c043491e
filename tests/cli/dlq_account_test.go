package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func TestADryRunPredictsTheAccountOfARemoval(t *testing.T) {
	t.Parallel()
	q, dir := harness.Embedded(t).CreateQueue("orders").Fill(3), t.TempDir()
	letters := "file:" + filepath.Join(dir, "letters")
	config := func(stages string) string {
		return harness.WriteConfig(t, "bindings: [{queueUrl: orders, mask: {card: drop}, %s}]\nsink: {url: 'file:%s/out'}\ndlq: %q", stages, dir, letters)
	}
	q.SourceSQS("capture", "--config", config("transform: error"), "--drain").Run(t).WantStatus(0)
	harness.WantText(t, q.SourceSQS("dlq", "replay", letters, "--sink", "-").Run(t).WantStatus(1).Stderr, `has not been through all the stages of the queue "orders"`)

	repair := func(stages string, flags ...string) harness.Outcome {
		return q.SourceSQS(append([]string{"dlq", "replay", "--config", config(stages), "--remove"}, flags...)...).Run(t)
	}
	const oneOfEach = "filter: .n > 0, transform: 'if .n == 1 then error end'"
	predicted := repair(oneOfEach, "--dry-run").WantStatus(1)
	harness.WantText(t, predicted.Stdout, "Would replay 1 letter", "1 refused; 1 dropped", "Would remove 1 letter", "; would keep 2 letters.")
	if harness.WantText(t, predicted.Stderr, "would not be stored"); strings.Contains(predicted.Stderr, "was not stored") {
		t.Errorf("the dry run said %s", predicted.Stderr)
	}
	harness.WantText(t, repair(oneOfEach).WantStatus(1).Stdout, "Replayed 1 letter", "Removed 1 letter", "; kept 2 letters.")
	harness.WantText(t, repair("key: .n", "--dry-run").WantStatus(0).Stdout, "Would remove 2 letters and ", "emptied file")
	harness.WantText(t, repair("key: .n").WantStatus(0).Stdout, "Removed 2 letters and ", "emptied file")
}

func TestSinksAreNamedInTheSummaryAndInTheirLetters(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(3)
	config := harness.WriteConfig(t, `bindings: [{queueUrl: orders}]
sinks: [{name: all, url: 'file:%[1]s/all'}, {name: safe, url: 'file:%[1]s/safe', transform: 'if .n > 0 then error end'}]
dlq: 'file:%[1]s/letters'`, t.TempDir())
	harness.WantText(t, q.SourceSQS("capture", "--config", config, "--drain").Run(t).WantStatus(0).Stderr, `documents: 3 in sink "all", 1 in sink "safe"`)
	harness.WantText(t, q.SourceSQS("dlq", "show", "--config", config).Run(t).WantStatus(0).Stdout, "sink      safe\n  stage     transform\n")
}
