package tests

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait, so that a hang fails one test instead of the whole run.
const patience = 60 * time.Second

const (
	region    = "us-east-1"
	accessKey = "AKIDFAKEFORTESTS"
	secretKey = "fake-secret-for-tests"

	// deadEndpoint has a scheme that an HTTP client refuses before it dials anything.
	deadEndpoint = "none://127.0.0.1"
)

// A command describes one run of the binary.
type command struct {
	args []string
	env  []string // the last value of a variable wins, over the clean environment too
}

func sourceSQS(args ...string) command { return command{args: args} }

func (c command) withEnv(env ...string) command {
	c.env = slices.Concat(c.env, env)
	return c
}

// cleanEnvironment has nothing of the developer's, and cannot lead to real AWS.
func cleanEnvironment(t *testing.T) []string {
	return []string{
		"HOME=" + t.TempDir(),
		"AWS_ACCESS_KEY_ID=" + accessKey,
		"AWS_SECRET_ACCESS_KEY=" + secretKey,
		"AWS_REGION=" + region,
		"AWS_ENDPOINT_URL=" + deadEndpoint,
		"AWS_EC2_METADATA_DISABLED=true",
		"GORACE=atexit_sleep_ms=0",
	}
}

// A process is the running binary. It is killed when the test ends.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	pipe   io.Closer // our end of stdout
	stdout *bufio.Reader
	stderr bytes.Buffer // to be read once the process has ended
}

func (c command) start(t *testing.T) *process {
	t.Helper()
	must(t, dependOnSources())
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, binary, c.args...)}
	p.cmd.Env = append(cleanEnvironment(t), c.env...)
	p.cmd.Stderr = &p.stderr

	// Unlike StdoutPipe, a pipe of our own can be read after the process has ended.
	ours, theirs, err := os.Pipe()
	must(t, err)
	p.cmd.Stdout, p.pipe, p.stdout = theirs, ours, bufio.NewReader(ours)
	p.stdin, err = p.cmd.StdinPipe()
	must(t, err)
	must(t, p.cmd.Start())
	must(t, theirs.Close())

	t.Cleanup(func() {
		cancel()
		_ = p.cmd.Wait()
		_ = ours.Close()
		if t.Failed() {
			t.Logf("stderr of source-sqs %s:\n%s", strings.Join(c.args, " "), p.stderr.String())
		}
	})
	return p
}

// run runs the command to its end, with nothing on stdin.
func (c command) run(t *testing.T) outcome {
	t.Helper()
	p := c.start(t)
	must(t, p.stdin.Close())
	return p.finish()
}

func (p *process) signal(sig os.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(sig))
}

func (p *process) readLine() string {
	p.t.Helper()
	line, err := p.stdout.ReadString('\n')
	if err != nil {
		p.t.Fatalf("reading a line of stdout: %v", err)
	}
	return line
}

// finish reads the rest of stdout and waits for the process to end.
func (p *process) finish() outcome {
	p.t.Helper()
	rest, err := io.ReadAll(p.stdout)
	must(p.t, err)
	result := p.wait()
	result.stdout = string(rest)
	return result
}

// wait waits for the process to end, without reading stdout.
func (p *process) wait() outcome {
	p.t.Helper()
	_ = p.cmd.Wait() // the status tells the rest
	result := outcome{t: p.t, status: p.cmd.ProcessState.ExitCode(), stderr: p.stderr.String()}
	if strings.Contains(result.stderr, secretKey) {
		p.t.Error("the secret key reached stderr")
	}
	return result
}

// An outcome is what a process left behind.
type outcome struct {
	t              *testing.T
	status         int // -1 if a signal killed it
	stdout, stderr string
}

func (o outcome) wantStatus(want int) outcome {
	o.t.Helper()
	if o.status != want {
		o.t.Fatalf("exit status %d, want %d", o.status, want)
	}
	return o
}

func (o outcome) lastLine() string {
	text := strings.TrimSuffix(o.stderr, "\n")
	return text[strings.LastIndex(text, "\n")+1:]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
