// Command mutants shows that the simulation can fail. It puts one bug at a time into the real code, through an
// overlay that leaves the files as they are, and expects the checker to name the guarantee that the bug breaks.
//
// Run it from the module's root: go run ./tests/simulation/mutants [GUARANTEE|FILE...]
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

// Seeds are run in steps, until one catches the mutant.
const seedsPerStep, maxSeeds = 25, 5000

func mutants() []mutant { return slices.Concat(engineMutants(), featureMutants()) }

func main() {
	status := 0
	for _, m := range mutants() {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], m.guarantee) && !slices.Contains(os.Args[1:], m.file) {
			continue
		}
		if seed, err := m.run(); err != nil {
			fmt.Printf("FAILED  %s: %v\n", m.bug, err)
			status = 1
		} else {
			fmt.Printf("caught  %s (%s, by seed %s)\n", m.bug, m.guarantee, seed)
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

// run returns a seed that catches the mutant.
func (m mutant) run() (seed string, err error) {
	scratch, err := os.MkdirTemp("", "mutant")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	binary, err := m.build(scratch)
	if err != nil {
		return "", err
	}

	violation, outcome := regexp.MustCompile(`seed (\d+) violated `+m.guarantee+`:`), errors.New("it survived")
	for first := 1; first <= maxSeeds; first += seedsPerStep {
		output, failure := exec.Command(binary, "-test.run=Seeds", "-test.timeout=5m", fmt.Sprintf("-seeds=%d-%d", first, first+seedsPerStep-1)).CombinedOutput()
		if match := violation.FindSubmatch(output); match != nil {
			return string(match[1]), nil
		}
		if failure != nil {
			outcome = fmt.Errorf("seeds failed, but none violated %s:\n%.2000s", m.guarantee, output)
		}
	}
	return "", outcome
}

// build compiles the simulation with the bug in it, and returns the path of the test binary.
func (m mutant) build(folder string) (binary string, err error) {
	source, err := m.source()
	if err != nil {
		return "", err
	}
	mutated, overlay := filepath.Join(folder, "mutated.go"), filepath.Join(folder, "overlay.json")
	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{m.file: mutated}})
	if err := errors.Join(err,
		os.WriteFile(mutated, source, 0o600),
		os.WriteFile(overlay, replacements, 0o600),
	); err != nil {
		return "", err
	}
	binary = filepath.Join(folder, "simulation.exe")
	if output, err := exec.Command("go", "test", "-c", "-o", binary, "-overlay", overlay, "-vet=off", "./tests/simulation").CombinedOutput(); err != nil {
		return "", fmt.Errorf("it does not compile: %w\n%.2000s", err, output)
	}
	return binary, nil
}
