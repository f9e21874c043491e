package harness

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Timeout bounds every wait, so that a hang fails one test instead of the whole run.
const Timeout = 3 * time.Minute

// The fake AWS settings of every process.
const (
	Region    = "us-east-1"
	AccessKey = "AKIDFAKEFORTESTS"
	SecretKey = "fake-secret-for-tests"

	// deadEndpoint has a scheme that an HTTP client refuses before it dials anything.
	deadEndpoint = "none://127.0.0.1"
)

// A Command describes one run of the binary.
type Command struct {
	Args []string
	Env  []string // the last value of a variable wins, over the clean environment too
}

// SourceSQS returns a command that runs the binary in a clean environment.
func SourceSQS(args ...string) Command { return Command{Args: args} }

// WithEnv returns a copy of the command with more NAME=VALUE variables.
func (c Command) WithEnv(env ...string) Command {
	c.Env = slices.Concat(c.Env, env)
	return c
}

// CleanEnvironment has nothing of the developer's, and cannot lead to real AWS.
func CleanEnvironment(t *testing.T) []string {
	return []string{
		"HOME=" + t.TempDir(),
		"AWS_ACCESS_KEY_ID=" + AccessKey,
		"AWS_SECRET_ACCESS_KEY=" + SecretKey,
		"AWS_REGION=" + Region,
		"AWS_ENDPOINT_URL=" + deadEndpoint,
		"AWS_EC2_METADATA_DISABLED=true",
		"GORACE=atexit_sleep_ms=0",
	}
}

// A Process is the running binary. It is killed when the test ends.
type Process struct {
	T          *testing.T
	Cmd        *exec.Cmd
	Stdin      io.WriteCloser
	StdoutPipe io.Closer // our end of stdout
	Stdout     *bufio.Reader
	Stderr     bytes.Buffer // to be read once the process has ended
}

// Start starts the command without waiting for it.
func (c Command) Start(t *testing.T) *Process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Timeout)
	p := &Process{T: t, Cmd: exec.CommandContext(ctx, BinaryPath(t), c.Args...)}
	p.Cmd.Env = append(CleanEnvironment(t), c.Env...)
	p.Cmd.Stderr = &p.Stderr

	// Unlike StdoutPipe, a pipe of our own can be read after the process has ended.
	ours, theirs, err := os.Pipe()
	Must(t, err)
	p.Cmd.Stdout, p.StdoutPipe, p.Stdout = theirs, ours, bufio.NewReader(ours)
	p.Stdin, err = p.Cmd.StdinPipe()
	Must(t, err)
	Must(t, p.Cmd.Start())
	Must(t, theirs.Close())

	t.Cleanup(func() {
		cancel()
		_ = p.Cmd.Wait()
		_ = ours.Close()
		if t.Failed() {
			t.Logf("stderr of source-sqs %s:\n%s", strings.Join(c.Args, " "), p.Stderr.String())
		}
	})
	return p
}

// Run runs the command to its end, with nothing on stdin.
func (c Command) Run(t *testing.T) Outcome {
	t.Helper()
	p := c.Start(t)
	Must(t, p.Stdin.Close())
	return p.Finish()
}

// Signal sends a signal to the process.
func (p *Process) Signal(sig os.Signal) {
	p.T.Helper()
	Must(p.T, p.Cmd.Process.Signal(sig))
}

// ReadLine reads the next line of stdout, including its newline.
func (p *Process) ReadLine() string {
	p.T.Helper()
	line, err := p.Stdout.ReadString('\n')
	if err != nil {
		p.T.Fatalf("reading a line of stdout: %v", err)
	}
	return line
}

// Finish reads the rest of stdout and waits for the process to end.
func (p *Process) Finish() Outcome {
	p.T.Helper()
	rest, err := io.ReadAll(p.Stdout)
	Must(p.T, err)
	result := p.Wait()
	result.Stdout = string(rest)
	return result
}

// Wait waits for the process to end, without reading stdout.
func (p *Process) Wait() Outcome {
	p.T.Helper()
	_ = p.Cmd.Wait() // the status tells the rest
	result := Outcome{T: p.T, Status: p.Cmd.ProcessState.ExitCode(), Stderr: p.Stderr.String()}
	if strings.Contains(result.Stderr, SecretKey) {
		p.T.Error("the secret key reached stderr")
	}
	return result
}

// An Outcome is what a process left behind.
type Outcome struct {
	T              *testing.T
	Status         int // -1 if a signal killed it
	Stdout, Stderr string
}

// WantStatus stops the test unless the process exited with this status.
func (o Outcome) WantStatus(want int) Outcome {
	o.T.Helper()
	if o.Status != want {
		o.T.Fatalf("exit status %d, want %d", o.Status, want)
	}
	return o
}

// LastLine returns the last line of stderr.
func (o Outcome) LastLine() string {
	text := strings.TrimSuffix(o.Stderr, "\n")
	return text[strings.LastIndex(text, "\n")+1:]
}

// Must stops the test if err is not nil.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantText checks that got contains every part.
func WantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// Eventually polls until the condition holds, and stops the test after Timeout.
func Eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// WriteConfig writes a temporary configuration file and returns its path.
func WriteConfig(t *testing.T, format string, args ...any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	Must(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

// Bash runs a script that must succeed, with source-sqs on its path, and returns its stdout.
func Bash(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", script)
	cmd.Env = slices.Concat(CleanEnvironment(t), []string{"PATH=" + filepath.Dir(BinaryPath(t)) + ":" + os.Getenv("PATH")}, env)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Second
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v from:\n%s\n%s%s", err, script, stdout, stderr.String())
	}
	return string(stdout)
}
