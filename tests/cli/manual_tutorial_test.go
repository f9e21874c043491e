package cli_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

// tutorialPrelude stands in for the pause that a reader makes after starting a server. It changes no command.
const tutorialPrelude = `set -euo pipefail
exec 2>&1
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
await() { until (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; do kill -0 $!; sleep 0.05; done; }
`

var backgroundServer = regexp.MustCompile(`--listen 127\.0\.0\.1:(\d+) &`)

// The whole page runs in one shell. A text block shows lines from the output of the commands before it.
func TestTheManualsTutorialGivesTheOutputThatItShows(t *testing.T) {
	t.Parallel()
	const separator = "--- end of block ---"
	ports := strings.NewReplacer("127.0.0.1:9324", harness.FreeAddress(t), "127.0.0.1:9090", harness.FreeAddress(t))
	script := bytes.NewBufferString(tutorialPrelude)
	var shown []string // for each block of commands
	for _, b := range readManual(t, "tutorial.md").blocks {
		text := ports.Replace(b.text)
		switch b.language {
		case "sh":
			script.WriteString(text)
			if found := backgroundServer.FindStringSubmatch(text); found != nil {
				fmt.Fprintln(script, "await", found[1])
			}
			fmt.Fprintln(script, "echo", separator)
			shown = append(shown, "")
		case "text":
			shown[len(shown)-1] += text
		default:
			t.Fatalf("a block must be sh or text:\n%s", text)
		}
	}

	outputs := strings.Split(harness.Bash(t, t.TempDir(), script.String()), separator)

	for i, want := range shown {
		for line := range strings.Lines(want) {
			pattern := "(?m)^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
			if !regexp.MustCompile(pattern).MatchString(outputs[i]) {
				t.Errorf("the tutorial shows:\n%sThe output was:%s", line, outputs[i])
			}
		}
	}
}
