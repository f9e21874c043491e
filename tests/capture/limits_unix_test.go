//go:build unix

package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAFileSinkCanRollWithFewFileDescriptors(t *testing.T) {
	t.Parallel()
	s := embeddedAt(t, 20*time.Millisecond)
	q, folder := s.createQueue("orders").fill(5000), t.TempDir()
	config := filepath.Join(folder, "capture.yaml")
	must(t, os.WriteFile(config, []byte("sink: {url: 'file:"+folder+"/out', roll_bytes: 50KB}"), 0o600))

	c := s.sourceSQS("capture", q.url, "--config", config, "--drain", "--timeout", "50s")
	limited := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -n 64 && exec "$@"`, "sh", binary}, c.args...)...)
	limited.Env = append(cleanEnvironment(t), c.env...)
	if log, err := limited.CombinedOutput(); err != nil || strings.Contains(string(log), "too many open files") {
		t.Fatalf("%v: %s", err, log)
	}
	q.wantLeft(0)
}
