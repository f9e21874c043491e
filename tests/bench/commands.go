package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"source-sqs/internal/localsqs"
)

const (
	sourceQueue = "source"
	targetQueue = "target"
	// linesFile and archiveFolder hold a load's messages, for the commands that read no queue.
	linesFile     = "messages.jsonl"
	archiveFolder = "archive"
)

// A command is timed from its start to its exit.
type command struct {
	name string
	args []string
	// prepare, if set, makes its input. It may run the binary.
	prepare func(s *site) error
	// source and target are how many of each message the two queues must hold afterwards.
	source, target int
}

// everyCommand begins with the capture to which the others are compared. That has no
// arguments, since it is timed only until the queue is empty, and never confirms that.
func everyCommand() []command {
	archive := func(s *site) error {
		_, err := s.run([]string{"capture", sourceQueue, "--drain", "--sink", "file:" + archiveFolder})
		return err
	}
	return []command{
		{name: "capture"},
		{name: "capture --drain", args: []string{"capture", sourceQueue, "--drain", "--sink", "file:out"}},
		{name: "peek --count-by", args: []string{"peek", sourceQueue, "--count-by", ".paid"}, source: 1},
		{name: "record", args: []string{"record", sourceQueue, "--output", "recording.jsonl"}, source: 1},
		{name: "redrive", args: []string{"redrive", sourceQueue, "--to", targetQueue}, target: 1},
		{name: "replay", args: []string{"replay", "file:" + archiveFolder, "--sink", "sqs:" + targetQueue}, prepare: archive, target: 1},
		{name: "send", args: []string{"send", targetQueue, "--file", linesFile}, prepare: (*site).writeLines, source: 1, target: 1},
	}
}

// timeCommands prints a table of a load's commands.
func timeCommands(l load, t trial, o options) error {
	commands := everyCommand()
	commands = append(commands[:1], slices.DeleteFunc(commands[1:], func(c command) bool { return !o.only.MatchString(c.name) })...)
	results := make([][]result, len(commands))
	for range o.rounds {
		for i, c := range commands {
			t.profiles = o.profileFolder(l, i)
			r, err := timeCommand(l, c, t)
			if err = errors.Join(err, os.RemoveAll(t.folder)); err != nil {
				return fmt.Errorf("%s, %s: %w", l.name, c.name, err)
			}
			results[i] = append(results[i], r)
		}
	}

	const row = "| %-14s | %-18s | %7s | %7s | %16s | %10s | %8s |\n"
	fmt.Println()
	fmt.Printf(row, "Load", "Command", "Seconds", "msg/s", "Share of capture", "CPU µs/msg", "Peak MiB")
	fmt.Printf(row, "---", "---", "--:", "--:", "--:", "--:", "--:")
	for i, c := range commands {
		r := median(results[i])
		fmt.Printf(row, l.name, c.name, fmt.Sprintf("%.1f", r.elapsed.Seconds()), fmt.Sprintf("%.0f", r.rate()),
			fmt.Sprintf("%.2f", r.rate()/median(results[0]).rate()), r.perMessage("%.0f", float64(r.cpu.Microseconds())), fmt.Sprint(r.peakBytes>>20))
	}
	return nil
}

// A site is the server and the folder of one run of a command.
type site struct {
	load
	trial
}

// timeCommand fails unless the command leaves the queues as it should.
func timeCommand(l load, c command, t trial) (r result, err error) {
	if c.args == nil {
		return measure(l, alone()[0], t, time.Minute)
	}
	server := localsqs.New(localsqs.Options{Latency: cmp.Or(l.roundTrip, usualRoundTrip)})
	defer server.Close()
	if t.endpoint, err = server.Listen("127.0.0.1:0"); err != nil {
		return r, err
	}
	_, sourceErr := server.CreateQueue(sourceQueue, nil)
	_, targetErr := server.CreateQueue(targetQueue, nil)
	if err := errors.Join(sourceErr, targetErr, server.Fill(sourceQueue, l.backlog, l.samples()...), os.MkdirAll(t.folder, 0o700)); err != nil {
		return r, err
	}
	s := &site{l, t}
	if c.prepare != nil {
		if err := c.prepare(s); err != nil {
			return r, err
		}
	}
	runtime.GC() // of the last run's backlog
	if r, err = s.run(c.args); err != nil {
		return r, err
	}
	for queue, copies := range map[string]int{sourceQueue: c.source, targetQueue: c.target} {
		if got, want := server.Depth(queue), (localsqs.Depth{Visible: copies * l.backlog}); got != want {
			return r, fmt.Errorf("the %s queue holds %+v, want %+v", queue, got, want)
		}
	}
	return r, nil
}

// run runs the binary to its end, and discards its output.
func (s *site) run(args []string) (r result, err error) {
	var logs bytes.Buffer
	cmd := exec.Command(s.binary, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.folder, environment(s.load, s.trial), io.Discard, &logs
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return r, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for sample := time.Tick(tick); ; {
		select {
		case <-sample:
			peak, _ := peakMemory(cmd.Process.Pid) // zero once it has ended
			r.peakBytes = max(r.peakBytes, peak)
		case err := <-ended:
			if err != nil {
				return r, fmt.Errorf("%w\n%s", err, &logs)
			}
			r.deleted, r.elapsed, r.cpu = s.backlog, time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return r, nil
		}
	}
}

func (s *site) writeLines() error {
	var lines []byte
	samples := s.samples()
	for i := range s.backlog {
		lines = append(append(lines, samples[i%len(samples)].Body...), '\n')
	}
	return os.WriteFile(filepath.Join(s.folder, linesFile), lines, 0o600)
}
