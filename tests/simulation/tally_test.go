package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"source-sqs/tests/simulation/check"
)

// A tally counts what happened, to show that the faults fire.
type tally struct {
	mu           sync.Mutex
	histories    int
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
		} else if w.Commit {
			store = "commit"
		}
		counts[kind{store, cmp.Or(w.Fault, "no fault")}]++
		for _, d := range w.Documents {
			counts[kind{"record of a " + store, string(d.Outcome)}]++
		}
	}
	for _, fault := range h.Reads {
		counts[kind{"read of an object", fault}]++
	}
	for _, p := range h.Processes {
		counts[kind{"process", fate(p)}]++
	}
	for _, f := range features() {
		if times := f.count(h); times > 0 {
			counts[kind{"feature", f.name}] = times
		}
	}
	for note, times := range result.Notes {
		counts[kind{"checker", note}] = times
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.histories++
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
