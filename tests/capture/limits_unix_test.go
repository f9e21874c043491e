//go:build unix

package capture_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"source-sqs/tests/harness"
)

func TestAFileSinkCanRollWithFewFileDescriptors(t *testing.T) {
	t.Parallel()
	s := harness.EmbeddedWithLatency(t, 20*time.Millisecond)
	q, folder := s.CreateQueue("orders").Fill(5000), t.TempDir()
	config := filepath.Join(folder, "capture.yaml")
	harness.Must(t, os.WriteFile(config, []byte("sink: {url: 'file:"+folder+"/out', roll_bytes: 50KB}"), 0o600))

	c := s.SourceSQS("capture", q.URL, "--config", config, "--drain", "--timeout", "50s")
	limited := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -n 64 && exec "$@"`, "sh", harness.Binary}, c.Args...)...)
	limited.Env = append(harness.CleanEnvironment(t), c.Env...)
	if log, err := limited.CombinedOutput(); err != nil || strings.Contains(string(log), "too many open files") {
		t.Fatalf("%v: %s", err, log)
	}
	q.WantLeft(0)
}
