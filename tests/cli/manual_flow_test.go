package cli_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func TestTheManualsFlowRequestsGetTheResponsesThatItNames(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	blocks := readManual(t, "recipes/flow.md").blocks
	script := blocks[slices.IndexFunc(blocks, func(b block) bool { return b.language == "bash" })].text
	script = strings.NewReplacer("http://127.0.0.1:9324/000000000000/orders", q.URL, "http://127.0.0.1:9324", q.Endpoint).Replace(script)

	ctx, cancel := context.WithTimeout(t.Context(), harness.Timeout)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash")
	shell.Env = append(harness.CleanEnvironment(t), "PATH="+filepath.Dir(harness.BinaryPath(t))+":"+os.Getenv("PATH"))
	shell.Stderr = t.Output()
	keyboard, err := shell.StdinPipe()
	harness.Must(t, err)
	screen, err := shell.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, shell.Start())
	responses := bufio.NewReader(screen)

	var answered []string
	for line := range strings.Lines(script) {
		acknowledges := strings.Contains(line, `"acknowledge"`)
		if acknowledges && q.Depth() != (harness.Depth{Hidden: 1}) {
			t.Errorf("before the acknowledgement the queue has %+v, want one hidden message", q.Depth())
		}
		_, err := io.WriteString(keyboard, line)
		harness.Must(t, err)
		_, comment, _ := strings.Cut(line, " # ")
		for kind := range strings.FieldsSeq(strings.ReplaceAll(comment, ",", "")) {
			if response, err := responses.ReadString('\n'); !strings.HasPrefix(response, `{"`+kind+`":`) {
				t.Fatalf("%s got %q (%v), want %s", line, response, err, kind)
			}
			answered = append(answered, kind)
		}
		if acknowledges {
			q.AwaitDepth(harness.Depth{})
		}
	}
	harness.Must(t, keyboard.Close())
	harness.Must(t, shell.Wait())
	harness.WantText(t, strings.Join(answered, " "), "spec discovered validated applied opened captured checkpoint")
	q.WantLeft(0)
}
