// Package simulation runs the real engine and sink layer against the embedded SQS on a virtual clock,
// through histories that a seed chooses. See docs/testing.md.
package simulation

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"source-sqs/tests/simulation/check"
)

// Three rare histories are always run: a crash cuts short a stop whose delete hangs, left messages
// fill a FIFO queue's horizon, and two copies of a message cross after 12 hours.
var seeds = flag.String("seeds", "1-300,4073,6675,7926", "the seeds to run: numbers and ranges, separated by commas")

func chosenSeeds(t *testing.T) (chosen []uint64) {
	for part := range strings.SplitSeq(*seeds, ",") {
		from, to, _ := strings.Cut(part, "-")
		first, errFirst := strconv.ParseUint(from, 10, 32)
		last, errLast := strconv.ParseUint(cmp.Or(to, from), 10, 32)
		if errFirst != nil || errLast != nil || last < first {
			t.Fatalf("-seeds has %q: give a seed, such as 17, or a range, such as 1-10000", part)
		}
		for seed := first; seed <= last; seed++ {
			chosen = append(chosen, seed)
		}
	}
	return chosen
}

func TestSeeds(t *testing.T) {
	seen := tally{times: map[string]int{}, seeds: map[string]int{}}
	t.Cleanup(func() { t.Log(seen.String()) })
	for _, seed := range chosenSeeds(t) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			p := newPlan(seed)
			history := simulate(t, p)
			result := check.Verify(history)
			seen.add(history, result)
			if len(result.Violations) > 0 {
				v := result.Violations[0]
				t.Errorf("seed %d violated %s: %s (violation 1 of %d)\n%v\n%s"+
					"To try it again: go test ./tests/simulation -run Seeds -seeds %[1]d -count 100 -failfast",
					seed, v.Guarantee, v.Detail, len(result.Violations), p, history.Timeline(v.Messages))
			}
		})
	}
}

// A tally counts what happened, to show that the faults fire.
type tally struct {
	mu           sync.Mutex
	times, seeds map[string]int
}

func (t *tally) add(h *check.History, result check.Result) {
	type kind struct{ of, name string }
	counts := map[kind]int{}
	for _, m := range h.Messages {
		counts[kind{"sent", string(m.Category)}]++
	}
	for _, e := range h.Events {
		counts[kind{"message", string(e.Kind)}]++
	}
	for _, c := range h.Calls {
		counts[kind{"call", cmp.Or(c.Fault, "no fault")}]++
	}
	for _, w := range h.Writes {
		store := "write"
		if w.DeadLetter {
			store = "dead-letter write"
		}
		counts[kind{store, cmp.Or(w.Fault, "no fault")}]++
		for _, d := range w.Documents {
			counts[kind{"record of a " + store, string(d.Outcome)}]++
		}
	}
	for _, p := range h.Processes {
		counts[kind{"process", fate(p)}]++
	}
	for note, times := range result.Notes {
		counts[kind{"checker", note}] = times
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	for k, times := range counts {
		t.times[k.of+": "+k.name] += times
		t.seeds[k.of+": "+k.name]++
	}
}

func fate(p check.Process) string {
	switch {
	case p.Crashed != 0:
		return "crashed"
	case p.Signalled != 0:
		return "stopped"
	case p.Error != "":
		return "failed"
	}
	return "finished"
}

func (t *tally) String() string {
	var table strings.Builder
	fmt.Fprintf(&table, "\n%9s %6s\n", "times", "seeds")
	for _, name := range slices.Sorted(maps.Keys(t.times)) {
		fmt.Fprintf(&table, "%9d %6d  %s\n", t.times[name], t.seeds[name], name)
	}
	return table.String()
}
