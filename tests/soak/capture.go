package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

var announcement = regexp.MustCompile(`probes at (http://[\d.:]+)`)

// A capture is the process under test.
type capture struct {
	cmd        *exec.Cmd
	metricsURL string
}

// startCapture builds the binary in a folder, and runs it with its log there.
func startCapture(ctx context.Context, folder, endpoint, agent string, args []string) (*capture, error) {
	binary := filepath.Join(folder, "source-sqs")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "source-sqs").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building: %w\n%s", err, output)
	}
	logs, err := os.Create(filepath.Join(folder, "capture.log"))
	if err != nil {
		return nil, err
	}
	c := &capture{cmd: exec.CommandContext(ctx, binary, append([]string{"capture", "--listen", "127.0.0.1:0"}, args...)...)}
	c.cmd.Stderr, c.cmd.Env = logs, []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake",
		"DD_DATA_STREAMS_ENABLED=true", "DD_TRACE_AGENT_URL=" + agent,
	}
	if err := errors.Join(c.cmd.Start(), logs.Close()); err != nil {
		return nil, err
	}
	for range 300 {
		time.Sleep(100 * time.Millisecond)
		logged, _ := os.ReadFile(logs.Name()) // if it cannot be read, it announces nothing
		if match := announcement.FindSubmatch(logged); match != nil {
			c.metricsURL = string(match[1]) + "/metrics"
			return c, nil
		}
	}
	c.kill()
	return nil, errors.New("the capture announced no address for its metrics")
}

func (c *capture) stop() error {
	if err := errors.Join(c.cmd.Process.Signal(os.Interrupt), c.cmd.Wait()); err != nil {
		return fmt.Errorf("stopping the capture: %w", err)
	}
	return nil
}

// kill does nothing after stop.
func (c *capture) kill() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}
