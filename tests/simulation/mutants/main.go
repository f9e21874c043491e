// Command mutants shows that the simulation can fail. It puts one bug at a time into the real code, through an
// overlay that leaves the files as they are, and expects the checker to name the guarantee that the bug breaks.
//
// Run it from the module's root: go run ./tests/simulation/mutants [GUARANTEE...]
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// A mutant replaces a text that occurs once in a file.
type mutant struct {
	bug, guarantee       string
	file, original, with string
}

func mutants() []mutant {
	return []mutant{
		{
			"a dead letter that was not written is committed", "durability",
			"internal/sink/delivery.go", "if err == nil {\n\t\t\td.deadLetters.health.succeeded()", "if err == nil || ctx.Err() != nil {\n\t\t\td.deadLetters.health.succeeded()",
		},
		{
			"a FIFO message overtakes one with a bad checksum", "order",
			"capture/admit.go", "if group.refusal == nil {", "if group.refusal == nil || group.refusal.hideFor > 0 {",
		},
		{
			"a lease is extended only once", "duplicates",
			"capture/visibility.go", "l.window = visibilityWindow{from: started, length: c.Visibility}", "l.unchangeable = true",
		},
		{
			"a committed message that returns is not recognised", "duplicates",
			"capture/admit.go", "d.ReceiveCount > 1 {", "d.ReceiveCount < 1 {",
		},
		{
			"a rejected batch is not halved to the end", "dead letters",
			"internal/sink/delivery.go", "rejected && len(batch.Records) > 1", "rejected && len(batch.Records) > 2",
		},
		{
			"the window of messages never fills", "memory",
			"capture/poll.go", "p.shared.held.Load() >= p.shared.maxHeld ||", "",
		},
		{
			"the sink never fills", "memory",
			"internal/sink/sink.go", "if s.pending.fullBatch() != nil || s.closing.Err() != nil {", "if s.closing.Err() != nil {",
		},
		{
			"the memory of a broken response is not given back", "drained",
			"capture/response.go", "\t\tbudget.release(size)\n", "",
		},
		{
			"a response that finds no memory is dropped", "backpressure",
			"capture/response.go", "return p.spool(response, size, window)", `return nil, fmt.Errorf("no memory")`,
		},
		{
			"a spooled response is read back without waiting for memory", "memory",
			"capture/response.go", "p.shared.budget.acquire(p.receiving, b.size) != nil {\n\t\treturn b.work != nil\n\t}\n\tb.work = p.shared.workspaces.get(b.size)\n\tb.work.reserved, b.work.buffer = b.size,",
			"false {\n\t\treturn b.work != nil\n\t}\n\tb.work = p.shared.workspaces.get(b.size)\n\tb.work.reserved, b.work.buffer = 0,",
		},
		{
			"a FIFO message that must wait is released at once", "redelivery",
			"capture/admit.go", "refusal{after: earlier}", "refusal{}",
		},
		{
			"a stop waits too long for SQS", "stop",
			"capture/stop.go", "stopCallsBy = 9 * time.Second", "stopCallsBy = 12 * time.Second",
		},
		{
			"a stop releases nothing", "release",
			"capture/inflight.go", "s.release(l, refusal{});", "s.remove(l);",
		},
		{
			"KMS throttling ends the capture", "retries",
			"internal/aws/awserr/classify.go", ` || strings.Contains(code, "Throttl")`, "",
		},
		{
			"a goroutine outlives the capture", "goroutines",
			"capture/stop.go", "t.markSinkClosed()", "t.markSinkClosed()\n\tgo func() { <-make(chan int) }()",
		},
	}
}

func main() {
	status := 0
	for _, m := range mutants() {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], m.guarantee) {
			continue
		}
		if seeds, err := m.run(); err != nil {
			fmt.Printf("FAILED  %s: %v\n", m.bug, err)
			status = 1
		} else {
			fmt.Printf("caught  %s (%s, by %d seeds)\n", m.bug, m.guarantee, seeds)
		}
	}
	os.Exit(status)
}

// source returns the mutant's file, with the bug in it.
func (m mutant) source() ([]byte, error) {
	source, err := os.ReadFile(m.file)
	if err != nil {
		return nil, fmt.Errorf("run this from the module's root: %w", err)
	}
	if n := bytes.Count(source, []byte(m.original)); n != 1 {
		return nil, fmt.Errorf("it no longer applies: %s has %q %d times", m.file, m.original, n)
	}
	return bytes.Replace(source, []byte(m.original), []byte(m.with), 1), nil
}

// run runs seeds on the mutant, and counts those that catch it.
func (m mutant) run() (seeds int, err error) {
	source, err := m.source()
	if err != nil {
		return 0, err
	}
	scratch, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	mutated, overlay := filepath.Join(scratch, "mutated.go"), filepath.Join(scratch, "overlay.json")
	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{m.file: mutated}})
	if err := errors.Join(err,
		os.WriteFile(mutated, source, 0o600),
		os.WriteFile(overlay, replacements, 0o600),
	); err != nil {
		return 0, err
	}

	output, failure := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "./tests/simulation", "-run", "Seeds", "-seeds", "1-1000").CombinedOutput()
	seeds = len(regexp.MustCompile(`seed \d+ violated `+m.guarantee+`:`).FindAll(output, -1))
	switch {
	case failure == nil:
		return 0, errors.New("it survived")
	case seeds == 0:
		return 0, fmt.Errorf("no seed violated %s:\n%.2000s", m.guarantee, output)
	}
	return seeds, nil
}
