package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

// The killed replica lives for a random time in this range.
const shortestLife, longestLife = 2 * time.Second, 14 * time.Second

//go:embed capture.yaml
var configuration string

var announcement = regexp.MustCompile(`probes at (http://[\d.:]+)`)

// A replica says how to run a capture. All its processes append to one log.
type replica struct {
	binary, folder, name string
	endpoints            []string // as environment variables
}

func (r replica) path(extension string) string { return filepath.Join(r.folder, r.name+extension) }

func (r replica) start(ctx context.Context, flags ...string) (*process, error) {
	if err := os.WriteFile(r.path(".yaml"), []byte(configuration), 0o600); err != nil {
		return nil, err
	}
	logs, err := os.OpenFile(r.path(".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, r.binary, append([]string{"capture", "--config", r.path(".yaml")}, flags...)...)
	cmd.Stdout, cmd.Stderr, cmd.Env = logs, logs, append([]string{
		"AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=fake", "AWS_SECRET_ACCESS_KEY=fake",
		"DD_DATA_STREAMS_ENABLED=true", "FOLDER=" + r.folder, "TMPDIR=" + r.folder, "MASK_KEY=" + maskKey,
	}, r.endpoints...)
	if err := errors.Join(cmd.Start(), logs.Close()); err != nil {
		return nil, err
	}
	return &process{cmd}, nil
}

func (r replica) awaitMetricsURL(ctx context.Context) (string, error) {
	for i := 0; i < 1200 && pause(ctx, 100*time.Millisecond); i++ {
		logged, _ := os.ReadFile(r.path(".log")) // if it cannot be read, it announces nothing
		if match := announcement.FindSubmatch(logged); match != nil {
			return string(match[1]) + "/metrics", nil
		}
	}
	return "", fmt.Errorf("the %s replica announced no address for its metrics", r.name)
}

// restarts count how a replica's processes ended.
type restarts struct{ kills, failedStarts int }

// killRepeatedly starts the replica and sends it SIGKILL, until ctx ends.
func (r replica) killRepeatedly(ctx context.Context) (total restarts, err error) {
	for ctx.Err() == nil {
		p, err := r.start(context.WithoutCancel(ctx))
		if err != nil {
			return total, err
		}
		pause(ctx, shortestLife+rand.N(longestLife-shortestLife))
		p.kill()
		switch state := p.cmd.ProcessState; {
		case !state.Exited():
			total.kills++
		case state.ExitCode() == 1: // a start rightly fails during an outage
			total.failedStarts++
		default:
			return total, fmt.Errorf("the %s replica ended by itself, with %s", r.name, state)
		}
	}
	return total, nil
}

// drain runs the replica until the queues are empty.
func (r replica) drain(ctx context.Context) error {
	p, err := r.start(ctx, "--drain", "--timeout", drainTime.String())
	if err != nil {
		return err
	}
	if err := p.cmd.Wait(); err != nil {
		return fmt.Errorf("the last start of the %s replica: %w", r.name, err)
	}
	return nil
}

// A process is a running replica.
type process struct{ cmd *exec.Cmd }

func (p *process) stop() error {
	if err := errors.Join(p.cmd.Process.Signal(os.Interrupt), p.cmd.Wait()); err != nil {
		return fmt.Errorf("stopping the capture: %w", err)
	}
	return nil
}

// kill does nothing after stop.
func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}
