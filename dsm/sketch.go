package dsm

import (
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"
)

// These match the bins of Datadog's backend, which loses accuracy when it converts others.
const (
	sketchGamma       = 1.015625
	sketchIndexOffset = 1.8761281912861705
)

// Waits summarises how long messages were in a queue, from being sent to being
// received. All but Count are within 0.8%.
type Waits struct {
	// Count is the number of messages. If it is zero, so are the rest.
	Count int64
	// SumSeconds adds up their waits. A large backlog's would overflow a Duration.
	SumSeconds float64
	// P50 is the median wait.
	P50 time.Duration
	// P99 is the wait that one message in a hundred exceeded.
	P99 time.Duration
}

// newSketch returns a sketch whose memory depends on the range of its values, not on
// their number. From a nanosecond to two weeks there are about 2,200 bins.
func newSketch() *ddsketch.DDSketch {
	bins, _ := mapping.NewLogarithmicMappingWithGamma(sketchGamma, sketchIndexOffset) // fails only if gamma ≤ 1
	return ddsketch.NewDDSketchFromStoreProvider(bins, store.BufferedPaginatedStoreConstructor)
}

func observe(sketch *ddsketch.DDSketch, value float64) {
	_ = sketch.Add(value) // fails only on NaN and near the limits of float64
}

// summarize reads a sketch of seconds.
func summarize(waits *ddsketch.DDSketch) Waits {
	seconds, err := waits.GetValuesAtQuantiles([]float64{0.50, 0.99})
	if err != nil { // it is empty
		return Waits{}
	}
	return Waits{
		Count:      int64(waits.GetCount()),
		SumSeconds: waits.GetSum(),
		P50:        time.Duration(seconds[0] * float64(time.Second)),
		P99:        time.Duration(seconds[1] * float64(time.Second)),
	}
}
