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

func TestADryRunSaysWhatATransformWouldDo(t *testing.T) {
	t.Parallel()
	dead := send(harness.Embedded(t).CreateQueue("dead"), `{"id":1,"currency":"EURO","card":"`+card+`","\u001b":1}`, `{"id":2,"currency":"EUR"}`)
	dead.CreateQueue("orders")
	dryRun := func(flags ...string) string {
		return dead.SourceSQS(append([]string{"redrive", "dead", "--to", "orders", "--dry-run", "--transform"}, flags...)...).Run(t).WantStatus(0).Stdout
	}
	harness.WantText(t, dryRun(`{currency: "EUR"}`), `would change "currency" in 1.`, `would remove "\x1b" in 1, "card" in 1, "id" in 2.`)
	harness.WantText(t, dryRun(`.curency = "EUR"`, "--filter", ".id == 1", "--json"), `"changes":{"added":{"curency":1},"changed":{},"removed":{}}`)
	harness.WantText(t, dryRun(`.[.card // "none"] = 1`, "--mask", "card=drop"), `would add "none" in 2.`)
	dead.WantLeft(2)
}

func TestARedriveSaysHowToSkipDocumentsOfAnotherShape(t *testing.T) {
	t.Parallel()
	dead := send(harness.Embedded(t).CreateQueue("dead"), `{"error":"late"}`, `{"error":{"type":"late"}}`)
	dead.CreateQueue("orders")
	dryRun := func(filter string, status int) harness.Outcome {
		return dead.SourceSQS("redrive", "dead", "--to", "orders", "--dry-run", "--filter", filter).Run(t).WantStatus(status)
	}
	harness.WantText(t, dryRun(`.error.type == "late"`, 1).Stderr, "put ? after a path")
	harness.WantText(t, dryRun(`.error.type? == "late"`, 0).Stdout, "Would move 1 message from dead; 1 skipped; 0 failed")
}

func TestARedriveRefusesAConstantKeyForATable(t *testing.T) {
	t.Parallel()
	dead, config := harness.Embedded(t).CreateQueue("dead"), harness.WriteConfig(t, `bindings: [{queueUrl: dead, key: '"id"'}]`)
	result := dead.SourceSQS("redrive", "dead", "--config", config, "--to", "opensearch+"+strings.TrimSuffix(dead.URL, "/dead")+"/orders").Run(t).WantStatus(2)
	harness.WantText(t, result.Stderr, "the key of dead is a constant")
}

func TestDocumentsThatSkipTheStagesCanBeReplayedToAQueue(t *testing.T) {
	t.Parallel()
	q, url := harness.Embedded(t).CreateQueue("orders").SendNumbered(`"a":1`), writeArchive(t, map[string]string{"a.jsonl": documentAt(1, time.Now(), "")})
	target, raw := q.CreateQueue("new"), "file:"+t.TempDir()
	archive(q, raw, "UNUSED=", "format: raw")
	config := harness.WriteConfig(t, "bindings: [{queueUrl: orders, time: .n}]\nsink: {url: %q}", url)
	replay := func(status int, from string, flags ...string) string {
		return q.SourceSQS(append([]string{"replay", from, "--config", config, "--sink", "sqs:new"}, flags...)...).Run(t).WantStatus(status).Stderr
	}
	harness.WantText(t, replay(2, url, "--stages", "run"), "would bypass time: ")
	replay(0, strings.TrimPrefix(url, "file:"))

	config = harness.WriteConfig(t, "bindings: [{queueUrl: orders, time: .n}]")
	harness.WantText(t, replay(2, raw, "--stages", "skip"), "holds raw messages", "would bypass time: ")
	if got := bodies(target); len(got) != 1 || got[0] != `{"n":1}` {
		t.Errorf("got %q", got)
	}
}

func TestAMissingTargetQueueNamesTheFix(t *testing.T) {
	t.Parallel()
	q, url := harness.Embedded(t).CreateQueue("ledger.fifo"), writeArchive(t, map[string]string{"a.jsonl": documentAt(1, time.Now(), "")})
	harness.WantText(t, q.SourceSQS("send", "ledger", "{}").Run(t).WantStatus(1).Stderr, "did you mean ledger.fifo?")
	harness.WantText(t, q.SourceSQS("replay", url, "--sink", "sqs:new").Run(t).WantStatus(1).Stderr, "queue create new")
}

func TestTheSummaryCountsDeletes(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("changes")
	for op, want := range map[string]string{"d": "deleteWhen matched 1 document", "D": "deleteWhen matched 0 documents"} {
		send(q, `{"id":1,"op":"c"}`, `{"id":1,"op":"`+op+`"}`)
		result := q.SourceSQS("capture", q.Name, "--key", ".id", "--delete-when", `.op == "d"`, "--sink", "file:"+t.TempDir(), "--drain").Run(t).WantStatus(0)
		harness.WantText(t, result.LastLine(), want)
	}
}
