//go:build unix

package capture_test

import (
	"testing"

	"source-sqs/tests/harness"
)

func TestOutputThatNobodyKeepsDeletesNothing(t *testing.T) {
	t.Parallel()
	for output, want := range map[string]string{
		"> /dev/null": "stored nowhere", ">&-": "stored nowhere", "| head -n 1": "reader of stdout has gone", "| sleep 1": "reader of stdout has gone",
	} {
		q := harness.Embedded(t).CreateQueue("orders").Fill(20)
		script := "{ source-sqs capture orders --sink - --drain 2>&3 " + output + "; } 3>&1 || true"
		harness.WantText(t, harness.Bash(t, t.TempDir(), script, "AWS_ENDPOINT_URL="+q.Endpoint), want)
		q.WantLeft(20)
	}
}

func TestASlowReaderGetsEachMessageOnce(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := harness.Embedded(t).CreateQueue(name).Fill(20)
		script := "source-sqs capture " + name + " --sink - --drain | { sleep 1; while read -r; do echo; sleep 0.05; done; } | wc -l | xargs printf '%s lines'"
		harness.WantText(t, harness.Bash(t, t.TempDir(), script, "AWS_ENDPOINT_URL="+q.Endpoint), "20 lines")
		q.WantLeft(0)
	})
}
