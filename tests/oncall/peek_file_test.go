package oncall_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func TestPeekTriesAnObjectFileWithoutAQueue(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(`{"n":0,"card":"SECRET"}` + "\n" + `{"n":1}` + "\n"))
	harness.Must(t, err)
	harness.Must(t, w.Close())
	path := filepath.Join(t.TempDir(), "orders.gz")
	harness.Must(t, os.WriteFile(path, packed.Bytes(), 0o600))

	config := harness.WriteConfig(t, `bindings: [{queueUrl: logs, unwrap: [s3-event], payloadBuckets: [logs], mask: {card: drop}}]`)
	for _, flags := range [][]string{{"--mask", "card=drop"}, {"--config", config}} {
		result := harness.SourceSQS(append([]string{"peek", "--from", path}, flags...)...).Run(t).WantStatus(0)
		if len(result.Docs()) != 2 || strings.Contains(result.Stdout, "SECRET") {
			t.Errorf("%v printed %s", flags, result.Stdout)
		}
		harness.WantText(t, result.Stdout, `"part":1`)
	}
	harness.WantText(t, harness.SourceSQS("peek", "--from", path, "--explain", "--split", "lines").Run(t).WantStatus(0).Stdout, "lines, because split names it", "compression")
	harness.WantText(t, harness.SourceSQS("peek", "--from", path, "--explain", "--json").Run(t).WantStatus(0).Stdout, `"format":{"kind":`, `"why":`)
}
