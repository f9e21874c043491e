package oncall_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/toolbox/triage"
	"source-sqs/tests/harness"
)

const card = "SECRET-CARD"

// send puts each body in a group of its own.
func send(q *harness.Queue, bodies ...string) *harness.Queue {
	for i, body := range bodies {
		m := localsqs.Message{Body: body}
		if q.FIFO() {
			m.GroupID = fmt.Sprint("group-", i)
		}
		harness.Must(q.T, q.Local.Send(q.Name, m))
	}
	return q
}

func bodies(q *harness.Queue) (texts []string) {
	for _, m := range receive(q) {
		texts = append(texts, *m.Body)
	}
	return slices.Sorted(slices.Values(texts))
}

func wantNoCard(t *testing.T, texts ...string) {
	t.Helper()
	if all := strings.Join(texts, "\n"); strings.Contains(all, card) {
		t.Errorf("a masked value is in:\n%s", all)
	}
}

func TestRedriveMovesWhatPeekShows(t *testing.T) {
	t.Parallel()
	dead := harness.Embedded(t).CreateQueue("dead.fifo")
	to := dead.CreateQueue("orders.fifo")
	dead.SourceSQS("send", dead.Name, `{"n":1,"error":"x","card":"`+card+`"}`, "--group", "first", "--attribute", "tenant=a", "--attribute", "Card="+card).Run(t).WantStatus(0)
	send(dead, `{"n":2}`, `{"n":3,"error":"x","note":"{\"card\":\"`+card+`\"}"}`)
	config := harness.WriteConfig(t, "bindings: [{queueUrl: dead.fifo, filter: .error, transform: del(.error)}]")

	shown := dead.SourceSQS("peek", "--config", config, "--mask", "card=drop").Run(t).WantStatus(0)
	harness.WantText(t, shown.Stderr, "1 document, 1 filtered out, 1 rejected")
	for _, flag := range []string{"--dry-run", "--yes"} {
		result := dead.SourceSQS("redrive", dead.Name, "--to", to.URL, "--config", config, "--mask", "card=drop", "--json", flag).Run(t).WantStatus(1)
		if got := parse[triage.RedriveTotals](t, result.Stdout); got != (triage.RedriveTotals{Moved: 1, Skipped: 1, Failed: 1}) {
			t.Errorf("with %s it counted %+v", flag, got)
		}
		wantNoCard(t, result.Stdout, result.Stderr)
	}
	moved := strings.Join(consume(to), "\n")
	harness.WantText(t, moved, fmt.Sprintf("%q", `{"n":1}`), "tenant", "first")
	wantNoCard(t, moved, shown.Stdout, shown.Stderr)
	dead.WantLeft(2)
}

func TestAnEditedMessageMovesWithAllItsPartsOrNone(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		dead := send(harness.Embedded(t).CreateQueue("dead-"+name), `[{"n":1},{"n":2}]`, `[{"n":3},{"n":"text"}]`, `[{"n":4},{"n":0}]`, `[{"n":0}]`)
		to := dead.CreateQueue(name)
		result := dead.SourceSQS("redrive", dead.Name, "--to", to.Name, "--split", "json", "--filter", ".n != 0", "--transform", ".n += 10").Run(t).WantStatus(1)
		harness.WantText(t, result.Stdout, "Moved 1 message", "1 skipped", "2 failed")
		if got := bodies(to); !slices.Equal(got, []string{`{"n":11}`, `{"n":12}`}) {
			t.Errorf("moved %q", got)
		}
		dead.WantLeft(3)
	})
}

func TestATransformOfTheBodyKeepsTheAttributes(t *testing.T) {
	t.Parallel()
	for transform, wantTenant := range map[string]bool{"{id}": true, "del(._meta.messageAttributes.tenant)": false} {
		dead := harness.Embedded(t).CreateQueue("dead")
		to := dead.CreateQueue("orders")
		dead.SourceSQS("send", dead.Name, `{"id":1,"error":2}`, "--attribute", "tenant=acme", "--attribute", "card=4111").Run(t).WantStatus(0)
		harness.WantText(t, dead.SourceSQS("peek", dead.Name, "--mask", "card=drop", "--mask", "crad=drop", "--explain").Run(t).Stdout, "drops card; finds no crad")

		dead.SourceSQS("redrive", dead.Name, "--to", to.Name, "--transform", transform, "--mask", "card=drop").Run(t).WantStatus(0)

		if moved := consume(to); len(moved) != 1 || strings.Contains(moved[0], "tenant") != wantTenant || strings.Contains(moved[0], "card") {
			t.Errorf("%s moved %q", transform, moved)
		}
	}
}

func TestRedriveArchivesASubsetThatReplayRestores(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{"--yes": `{ "n": 1, "card": 2 }`, "--mask=card=drop": `{"n":1}`} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			dead := send(harness.Embedded(t).CreateQueue("dead"), `{ "n": 1, "card": 2 }`, `{"n":2}`)
			to, archive := dead.CreateQueue("orders"), "file:"+t.TempDir()
			dead.SourceSQS("redrive", dead.Name, "--filter", ".n == 1", "--to", archive, flags).Run(t).WantStatus(0)
			dead.WantLeft(1)
			dead.SourceSQS("replay", archive, "--sink", "sqs:orders").Run(t).WantStatus(0)
			if got := bodies(to); !slices.Equal(got, []string{want}) {
				t.Errorf("replayed %q", got)
			}
		})
	}
}

func TestRedriveAppliesRoutingKeysAndKeepsItsReportOffStdout(t *testing.T) {
	t.Parallel()
	dead := harness.Embedded(t).CreateQueue("dead")
	for n, key := range []string{"order.paid", "user.created"} {
		dead.SourceSQS("send", dead.Name, fmt.Sprintf(`{"n":%d}`, n), "--routing-key", key).Run(t).WantStatus(0)
	}
	config := harness.WriteConfig(t, "bindings: [{queueUrl: dead, routingKeys: ['user.*'], key: .n}]")
	result := dead.SourceSQS("redrive", dead.Name, "--config", config, "--to", "-").Run(t).WantStatus(0)
	if docs := result.Docs(); len(docs) != 1 || docs[0].N != 1 {
		t.Errorf("moved %s", result.Stdout)
	}
	harness.WantText(t, result.Stdout, `"key":"1"`)
	harness.WantText(t, result.Stderr, "Moved 1 message", "1 skipped")
	dead.WantLeft(1)
}

func TestAResultThatMissedMessagesSaysSoAndFails(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"peek dead.fifo --count-by .n", "peek dead.fifo --filter false", "redrive dead.fifo --to orders.fifo --dry-run"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			dead := harness.Embedded(t).CreateQueue("dead.fifo").Fill(12 * harness.FifoGroups)
			dead.CreateQueue("orders.fifo")
			run := func(flags string) harness.Outcome { return dead.SourceSQS(strings.Fields(line + flags)...).Run(t) }
			harness.WantText(t, run("").WantStatus(1).Stdout, "partial")
			if got := parse[triage.Coverage](t, run(" --json").WantStatus(1).Stdout); !got.Partial || got.Unseen < 2*harness.FifoGroups {
				t.Errorf("reported %+v", got)
			}
			run(" --max-messages 5").WantStatus(0)
		})
	}
}

func TestPeekShowsNoMaskedValue(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"binding": "bindings: [{queueUrl: q, split: json, routingKeys: [a], mask: {card: hash, routingKey: drop}, transform: '.n |= . + 1'}]",
		"sink": `bindings: [{queueUrl: q, split: json, transform: 'if .n == "x" then .card | error else . end'}]
sinks: [{name: safe, url: 'file:a', mask: {card: drop, routingKey: drop}}, {name: full, url: 'file:b/%{.card}'}]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := send(harness.Embedded(t).CreateQueue("q"),
				`{"n":1,"card":"`+card+`"}`, `{"n":"x","card":"`+card+`"}`, `{"card":"`+card+`",`, `{"n":2,"text":"{\"card\":\"`+card+`\"}"}`)
			q.SourceSQS("send", q.Name, "{}", "--routing-key", card).Run(t).WantStatus(0)
			recording, path := filepath.Join(t.TempDir(), "q.jsonl"), harness.WriteConfig(t, "maskKey: a-key-that-is-long-enough-for-hashes\n%s", config)
			harness.WantText(t, q.SourceSQS("record", q.Name, "--config", path).Run(t).WantStatus(2).Stderr, "bypass the")
			q.SourceSQS("record", q.Name, "--output", recording).Run(t).WantStatus(0)
			for flags, want := range map[string]string{"": `"n":`, "--explain": "mask", "--explain --json": "mask", "--count-by .card": "COUNT"} {
				result := q.SourceSQS(append([]string{"peek", "--from", recording, "--config", path}, strings.Fields(flags)...)...).Run(t).WantStatus(0)
				harness.WantText(t, result.Stdout, want)
				harness.WantText(t, result.Stderr, "3 rejected")
				wantNoCard(t, result.Stdout, result.Stderr)
			}
		})
	}
}

func TestNoFlagOrCommandWeakensAMask(t *testing.T) {
	t.Parallel()
	q := send(harness.Embedded(t).CreateQueue("q"), `{"card":"`+card+`","email":"`+card+`"}`)
	binding := harness.WriteConfig(t, "bindings: [{queueUrl: q, mask: {card: drop}}]\nmaskKey: a-key-that-is-long-enough-for-hashes")
	sink := harness.WriteConfig(t, "sinks: [{url: 'file:a', mask: {card: drop}}]")
	deleting := harness.WriteConfig(t, "bindings: [{queueUrl: q, routingKeys: [a], onMismatch: delete}]")
	for line, want := range map[string]string{
		"peek q --mask card":                            "NAME=drop or NAME=hash",
		"peek q --mask billing.cvv=drop":                "not a path",
		"peek q --mask .card=drop":                      "not a path",
		"peek q --mask card=drop,email=drop":            "repeat the flag",
		"peek q --mask card=drop --mask CARD=hash":      "both dropped and hashed",
		"capture q --sink - --mask card=hash":           "maskKey",
		"validate --mask Card=hash --config " + binding: "would replace",
		"peek --split lines --config " + binding:        "past the mask",
		"record q --config " + binding:                  "bypass the mask",
		"record q-dead --config " + binding:             "bypass the mask",
		"redrive q --to other --config " + sink:         "bypass the mask",
		"capture q --sink - --config " + sink:           "mask",
		"redrive q --to other --config " + deleting:     "onMismatch",
	} {
		harness.WantText(t, q.SourceSQS(strings.Fields(line)...).Run(t).WantStatus(2).Stderr, want)
	}
	added := q.SourceSQS("peek", "--config", binding, "--mask", "email=hash").Run(t).WantStatus(0).Stdout
	harness.WantText(t, added, `"email":"`)
	wantNoCard(t, added)
}

func TestAMaskKeepsTheShapeOfABody(t *testing.T) {
	t.Parallel()
	dead := send(harness.Embedded(t).CreateQueue("dead"), `{"body":"text","card":1}`, `{"_meta":1,"card":1}`, `[1,{"card":1}]`, `plain`, `{broken`)
	to := dead.CreateQueue("orders")
	dead.SourceSQS("redrive", dead.Name, "--to", to.Name, "--mask", "card=drop").Run(t).WantStatus(1)
	if got := bodies(to); !slices.Equal(got, []string{`plain`, `{"_meta":1}`, `{"body":"text"}`, `{broken`}) {
		t.Errorf("moved %q", got)
	}
	dead.WantLeft(1) // an array is text until it is split, and text cannot be masked
}
