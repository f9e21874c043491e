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
