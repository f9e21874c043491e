package cli_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"source-sqs/tests/harness"
)

func TestAMessageThatIsRunAgainIsStoredOnce(t *testing.T) {
	t.Parallel()
	const meta = `"_meta":{"queueUrl":"https://sqs.us-east-1.amazonaws.com/123456789012/orders","messageId":"m"}`
	original := fmt.Sprintf(`{"messageId":"m","sentTimestamp":%q,"body":{"stringValue":"{\"row\":1}\n{\"row\":2}"}}`, time.Now().UTC().Format(time.RFC3339))
	letter := `[{"pluginId":"stages","failedData":{"stage":"split","document":{"body":"sample",` + meta + `},"original":` + original + `}}]`
	letters, archive := letterFolder(t, map[string]string{"dlq-v2-a.json": letter}), t.TempDir()
	config := harness.WriteConfig(t, "bindings: [{queueUrl: orders, split: lines}]")
	for range 2 {
		withoutAWS("dlq", "replay", "file:"+letters, "--config", config, "--sink", "file:"+archive).Run(t).WantStatus(0)
	}

	files, rows := os.DirFS(archive), 0
	harness.Must(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		rows += strings.Count(string(content), `"row":`)
		return err
	}))
	if rows != 2 {
		t.Errorf("%d rows are stored, want 2", rows)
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
