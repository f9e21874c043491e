package cli_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"source-sqs/tests/harness"
)

// onTerminal runs a command at a terminal on which an answer is typed, and returns its exit status and the screen.
func onTerminal(t *testing.T, c harness.Command, answer string) (status int, screen string) {
	t.Helper()
	control, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("needs a pseudo-terminal: %v", err)
	}
	defer func() { _ = control.Close() }()
	number, err := unix.IoctlGetInt(int(control.Fd()), unix.TIOCGPTN)
	harness.Must(t, errors.Join(err, unix.IoctlSetPointerInt(int(control.Fd()), unix.TIOCSPTLCK, 0)))
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	harness.Must(t, err)

	cmd := exec.CommandContext(t.Context(), harness.BinaryPath(t), c.Args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = append(harness.CleanEnvironment(t), c.Env...), terminal, terminal
	harness.Must(t, errors.Join(cmd.Start(), terminal.Close()))
	_, err = io.WriteString(control, answer+"\n")
	harness.Must(t, err)
	text, _ := io.ReadAll(control) // a closed terminal reads as an error
	_ = cmd.Wait()                 // the caller checks the status
	return cmd.ProcessState.ExitCode(), string(text)
}

func TestCaptureWithAFilterAsksOnATerminal(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(3)
	capture := q.SourceSQS("capture", q.Name, "--filter", ".n == 1", "--sink", "file:"+t.TempDir(), "--drain")
	for _, c := range []struct {
		answer       string
		status, left int
	}{{"", 1, 3}, {"y", 0, 0}} {
		status, screen := onTerminal(t, capture, c.answer)
		harness.WantText(t, screen, "deletes the messages that --filter drops", "[y/N]")
		if status != c.status {
			t.Errorf("after %q, the exit status is %d", c.answer, status)
		}
		q.WantLeft(c.left)
	}
}
