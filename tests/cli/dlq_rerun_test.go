package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"source-sqs/tests/harness"
)

func TestALetterThatIsReplayedAgainIsStoredOnce(t *testing.T) {
	t.Parallel()
	now := time.Now().UTC().Format(time.RFC3339)
	meta := fmt.Sprintf(`"_meta":{"queueUrl":"https://sqs.us-east-1.amazonaws.com/123456789012/orders","messageId":"m","sentTimestamp":%q}`, now)
	original := fmt.Sprintf(`{"messageId":"m","sentTimestamp":%q,"body":{"stringValue":"{\"row\":1}\n{\"row\":2}"}}`, now)
	config := harness.WriteConfig(t, "bindings: [{queueUrl: orders, split: lines}]")
	for letter, want := range map[string]int{
		`{"pluginId":"stages","failedData":{"stage":"split","document":{"body":"sample",` + meta + `},"original":` + original + `}}`: 2,
		`{"pluginId":"stages","failedData":{"stage":"filter","document":{"row":1,` + meta + `}}}`:                                    1,
		`{"pluginId":"file","failedData":{"document":{"row":1,` + meta + `}}}`:                                                       1,
	} {
		letters, archive := letterFolder(t, map[string]string{"dlq-v2-a.json": "[" + letter + "]"}), t.TempDir()
		replay := []string{"dlq", "replay", "file:" + letters, "--config", config, "--sink", "file:" + archive}
		withoutAWS(replay...).Run(t).WantStatus(0)
		harness.WantText(t, withoutAWS(append(replay, "--remove")...).Run(t).WantStatus(0).Stdout, "Removed 1 letter")

		stored := withoutAWS("replay", "file:"+archive, "--sink", "-").Run(t).WantStatus(0).Stdout
		if rows := strings.Count(stored, `"row":`); rows != want {
			t.Errorf("%d rows are stored, want %d, of %s", rows, want, letter)
		}
	}
}

const letterMeta = `"_meta":{"queueUrl":"https://sqs.us-east-1.amazonaws.com/123456789012/orders","messageId":"m"}`

func TestALetterGoesThroughABindingThatHasNoStagesLeft(t *testing.T) {
	t.Parallel()
	config := harness.WriteConfig(t, "bindings: [orders]")
	replay := func(fields string, status int) string {
		letter := `[{"pluginId":"stages","failedData":{` + fields + `,"document":{"n":1,` + letterMeta + `},` +
			`"original":{"messageId":"m","body":{"stringValue":"{\"card\":\"SECRET\"}"}}}}]`
		letters := letterFolder(t, map[string]string{"dlq-v2-a.json": letter})
		return withoutAWS("dlq", "replay", "file:"+letters, "--config", config, "--sink", "-").Run(t).WantStatus(status).Stdout
	}
	harness.WantText(t, replay(`"stage":"time"`, 0), `"n":1`)
	for _, fields := range []string{`"stage":"mask"`, `"stage":"split","masked":["card"]`} {
		if got := replay(fields, 1); got != "" {
			t.Errorf("%s was stored without its mask: %s", fields, got)
		}
	}
}

func TestASummarySaysThatASinksTransformWasSkipped(t *testing.T) {
	t.Parallel()
	config := harness.WriteConfig(t, `sinks: [{name: lake, url: "file:%s", format: parquet, columns: {total: integer}, keep_document: false, transform: ".total = 1"}]`, t.TempDir())
	replay := func(total string, status int) string {
		letter := `[{"pluginId":"file","failedData":{"sink":"lake","document":{"total":` + total + `,` + letterMeta + `}}}]`
		return withoutAWS("dlq", "replay", "file:"+letterFolder(t, map[string]string{"dlq-v2-a.json": letter}), "--config", config).Run(t).WantStatus(status).Stdout
	}
	harness.WantText(t, replay(`"many"`, 1), "transform was skipped for 1 refused letter", "failedData.document")
	harness.WantText(t, replay("2", 0), "Replayed 1 letter")
}
