// Package simulation runs the real engine, stages, sinks and Flow session against the embedded SQS
// on a virtual clock, through histories that a seed chooses. See docs/testing.md.
package simulation

import (
	"cmp"
	"flag"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"source-sqs/tests/simulation/check"
)

// quickSample includes three rare histories: a crash cuts short a stop whose delete hangs, left messages
// fill a FIFO queue's horizon, and two copies of a message cross after 12 hours.
const quickSample = "1-220,4073,6675,7926"

var seeds = flag.String("seeds", quickSample, "the seeds to run: numbers and ranges, separated by commas")

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // seeds keep little and allocate much
	m.Run()
}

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
	chosen := chosenSeeds(t)
	t.Cleanup(func() {
		t.Log(seen.String())
		for _, f := range features() {
			if *seeds == quickSample && seen.histories == len(chosen) && seen.seeds["feature: "+f.name] == 0 {
				t.Errorf("no seed of the quick sample exercised this: %s", f.name)
			}
		}
	})
	for _, seed := range chosen {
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
