package simulation

import (
	"math/rand/v2"
	"time"

	"source-sqs/tests/simulation/check"
)

// Each of these has its own stream of choices, so that a change to one leaves the others as they were.
const (
	planStream     = 1
	faultStream    = 2
	machineStreams = 3 // one for each machine
	featureStream  = 33
	mistakeStream  = 34
	wrapperStream  = 36
	tableStream    = 38
	runtimeStreams = 1000 // one for each process under Flow
)

// A random makes seeded random choices.
type random struct{ *rand.Rand }

func newRandom(seed, stream uint64) random { return random{rand.New(rand.NewPCG(seed, stream))} }

func pick[T any](d random, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d random) chance(share float64) bool { return d.Float64() < share }

// upTo is never zero, which in a history means never.
func (d random) upTo(most time.Duration) time.Duration {
	return 1 + time.Duration(d.Int64N(int64(most)))
}

// spans are up to count stretches of the fault period, short and long.
func (d random) spans(count int, faultPeriod time.Duration) (spans []check.Span) {
	for range d.IntN(count + 1) {
		from := d.upTo(faultPeriod) * time.Duration(pick(d, 1, 10)) / 10
		spans = append(spans, check.Span{From: from, To: min(faultPeriod, from+d.upTo(pick(d, 5*time.Second, faultPeriod)))})
	}
	return spans
}
