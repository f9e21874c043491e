// Package api_test uses the public Go API as a program in another module does.
package api_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/capture"
	"source-sqs/internal/localsqs"
	"source-sqs/spec"
	"source-sqs/tests/harness"
)

func TestAnotherModuleCapturesIntoItsOwnSink(t *testing.T) {
	program := filepath.Join(inAnotherModule(t, "testdata/program/main.go", "build", "-buildvcs=false", "-o", "program", "."), "program")

	server := localsqs.New(localsqs.Options{})
	t.Cleanup(server.Close)
	endpoint, err := server.Listen("127.0.0.1:0")
	harness.Must(t, err)
	queueURL, err := server.CreateQueue("payments.fifo", nil)
	harness.Must(t, err)
	_, err = server.CreateQueue("orders", nil)
	harness.Must(t, err)
	harness.Must(t, server.Send("payments.fifo",
		localsqs.Message{GroupID: "order-7", Body: `{"status":"placed"}`},
		localsqs.Message{GroupID: "order-7", Body: `{"status":"paid"}`}))

	cmd := exec.CommandContext(t.Context(), program, endpoint, queueURL)
	cmd.Env = []string{
		"HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL_STS=" + endpoint,
		"AWS_ACCESS_KEY_ID=" + harness.AccessKey, "AWS_SECRET_ACCESS_KEY=" + harness.SecretKey,
	}
	want := "S3 at " + endpoint + `
orders [/_meta/messageId]
payments.fifo [/_meta/messageGroupId /_meta/sequenceNumber]
order-7: {"status":"placed"}
order-7: {"status":"paid"}
2 deleted
`
	if got := output(t, cmd); got != want {
		t.Errorf("the program printed:\n%s\nwant:\n%s", got, want)
	}
	if depth := server.Depth("payments.fifo"); depth != (localsqs.Depth{}) {
		t.Errorf("the queue still has %+v", depth)
	}
}

func TestConnectRefusesAMalformedEndpoint(t *testing.T) {
	_, _, err := capture.Connect(t.Context(), spec.Endpoint{
		Region:      harness.Region,
		Credentials: &spec.Credentials{AccessKeyID: harness.AccessKey, SecretAccessKey: harness.SecretKey},
		Advanced:    spec.Advanced{Endpoint: "not a URL"},
	})
	if err == nil || !strings.Contains(err.Error(), "advanced.endpoint") {
		t.Errorf("got %v, want an error that names advanced.endpoint", err)
	}
}

func TestTheManualsExampleCompilesInAnotherModule(t *testing.T) {
	dir := inAnotherModule(t, "../../capture/example_test.go", "test", "-buildvcs=false", "-c", "-o", "example", ".")
	_, err := os.Stat(filepath.Join(dir, "example"))
	harness.Must(t, err)
}

// inAnotherModule copies a file into a module of its own, runs a go command there, and returns the folder.
func inAnotherModule(t *testing.T, source string, command ...string) string {
	t.Helper()
	root, err := filepath.Abs("../..")
	harness.Must(t, err)
	dir := t.TempDir()
	// Starting from this module's requirements replaces go mod tidy, which needs the network.
	for _, name := range []string{"../../go.mod", "../../go.sum", source} {
		content, err := os.ReadFile(name)
		harness.Must(t, err)
		harness.Must(t, os.WriteFile(filepath.Join(dir, filepath.Base(name)), content, 0o600))
	}
	for _, args := range [][]string{
		{"mod", "edit", "-module=example.com/program", "-require=source-sqs@v0.0.0", "-replace=source-sqs=" + root},
		command,
	} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Environ(), "GOPROXY=off", "GOWORK=off")
		output(t, cmd)
	}
	return dir
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
