package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"source-sqs/internal/localsqs"
)

const (
	usualBody      = 2048
	usualBacklog   = 100_000 // for each second of a run: more than any consumer takes
	usualRoundTrip = 25 * time.Millisecond
	usualCommit    = 15 * time.Millisecond
	never          = time.Hour

	carrier = `{"x-datadog-trace-id":"4815162342108154321","x-datadog-parent-id":"1234567890123456789",` +
		`"x-datadog-sampling-priority":"1","dd-pathway-ctx-base64":"UBig4+ptO9T+uPvi1Wj+uPvi1Wg="}`
)

// A load is a set of queues, and the consumers that are tried on it. A zero takes the usual value.
type load struct {
	memoryLimit string // as GOMEMLIMIT; 102MiB is what a container of 128 MiB gives
	name        string
	consumers   []consumer
	commands    bool          // the commands are timed, in place of consumers
	minLength   time.Duration // of a run, for a sink that commits seldom

	bodies    func() []localsqs.Message // if set, in place of bodySize
	bodySize  int
	backlog   int // in each busy queue; a run ends early if it is used up
	busy      int
	groups    int // makes the busy queues FIFO
	idle      int
	quiet     int // queues that share twenty messages a second
	ragged    float64
	traced    bool // messages carry a Data Streams header
	roundTrip time.Duration
	commit    time.Duration
}

func allLoads() []load {
	ours := []consumer{underFlow()}
	both := []consumer{underFlow(), baseline()}
	return []load{
		{name: "backlog", consumers: both, busy: 1},
		{name: "small", consumers: both, busy: 1, bodySize: 300},
		{name: "large", consumers: both, busy: 1, bodySize: 1_000_000, backlog: 20_000},
		{name: "far", consumers: both, busy: 1, roundTrip: 100 * time.Millisecond},
		{name: "slow-commit", consumers: both, busy: 1, commit: time.Second},
		{name: "fifo", consumers: both, busy: 1, groups: 1000},
		{name: "ragged", consumers: both, busy: 1, ragged: 0.5},
		{name: "neighbours", consumers: both, busy: 1, quiet: 5},
		{name: "many-queues", consumers: both, busy: 1, idle: 500},
		{name: "trickle", consumers: both, quiet: 1},
		{name: "data-streams", consumers: []consumer{underFlow(), withDataStreams()}, busy: 1, traced: true},
		{name: "sinks", consumers: append(alone(), toQueue()), busy: 1},
		{name: "objects", consumers: readingObjects(), busy: 1, backlog: 100_000},
		{name: "mask", consumers: masking(), busy: 1},
		{name: "lake", consumers: toLake(), busy: 1},
		{name: "postgres", consumers: toPostgres("", ""), busy: 1},
		{name: "postgres-inferred", consumers: toPostgres("", `,"infer_columns":true`), busy: 1, bodies: changeEvents},
		{name: "postgres-changes", consumers: toPostgres(`,"key":"._meta.messageId","version":".order","deleteWhen":".order % 10 == 0"`, ""), busy: 1},
		{name: "postgres-updates", consumers: toPostgres(`,"key":".id","version":".seq","deleteWhen":".op == \"d\""`, ""), busy: 1, bodies: changeEvents},
		{name: "low-memory", consumers: slices.Concat(ours, alone(), named(toLake(), "to Parquet file", "to Parquet in S3"), toPostgres("", "")), busy: 1, bodySize: 1_040_000, backlog: 20_000, memoryLimit: "102MiB"},
		{name: "low-memory-iceberg", consumers: named(toLake(), "to Iceberg in a folder"), busy: 1, bodySize: 1_040_000, backlog: 20_000, memoryLimit: "102MiB", minLength: 25 * time.Second},
		{name: "stopped-sink", consumers: ours, busy: 20, bodySize: 1_000_000, backlog: 1000, commit: never},
		{name: "commands", commands: true, busy: 1, bodySize: 1024, backlog: 80_000},
		{name: "commands-few", commands: true, busy: 1, bodySize: 1024, backlog: 100},
		{name: "commands-large", commands: true, busy: 1, bodySize: 1_040_000, backlog: 200},
		{name: "commands-tight", commands: true, busy: 1, bodySize: 1_040_000, backlog: 200, memoryLimit: "102MiB"},
	}
}

func chooseLoads(names []string) ([]load, error) {
	loads := allLoads()
	var known []string
	for i, l := range loads {
		loads[i].commit = cmp.Or(l.commit, usualCommit)
		known = append(known, l.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no load is called %q: choose from %v", name, known)
		}
	}
	return slices.DeleteFunc(loads, func(l load) bool { return len(names) > 0 && !slices.Contains(names, l.name) }), nil
}

// A fleet is the queues of a load, on a server.
type fleet struct {
	urls        []string
	busy, quiet []string // names
	filled      int
}

func (l load) create(server *localsqs.Server, length time.Duration, samples []localsqs.Message) (fleet, error) {
	var f fleet
	for i := range l.busy + l.quiet + l.idle {
		name := fmt.Sprint("queue-", i)
		if i < l.busy && l.groups > 0 {
			name += ".fifo"
		}
		url, err := server.CreateQueue(name, nil)
		if err != nil {
			return f, err
		}
		f.urls = append(f.urls, url)
		switch {
		case i < l.busy:
			f.busy = append(f.busy, name)
		case i < l.busy+l.quiet:
			f.quiet = append(f.quiet, name)
		}
	}
	backlog := cmp.Or(l.backlog, int(usualBacklog*length.Seconds()))
	for _, name := range f.busy {
		if err := server.Fill(name, backlog, samples...); err != nil {
			return f, err
		}
		f.filled += backlog
	}
	return f, nil
}

func (l load) samples() []localsqs.Message {
	if l.bodies != nil {
		return l.bodies()
	}
	size, random := cmp.Or(l.bodySize, usualBody), rand.New(rand.NewPCG(1, 1))
	// Enough different ones that gzip meets no repeat, as far as memory allows.
	samples := make([]localsqs.Message, max(l.groups, min(500, 4<<20/size)))
	for i := range samples {
		samples[i].Body = order(random, size)
		if l.traced {
			samples[i].Attributes = map[string]localsqs.Attribute{"_datadog": {DataType: "String", StringValue: carrier}}
		}
		if l.groups > 0 {
			samples[i].GroupID = fmt.Sprint("group-", i)
		}
	}
	return samples
}

// order is a JSON object of about size bytes, with the short keys and values of a business event.
func order(random *rand.Rand, size int) string {
	body := fmt.Appendf(nil, `{"order":%d,"customer":"c-%x","paid":true,"lines":[`, random.Uint32(), random.Uint64())
	for len(body) < size-100 {
		body = fmt.Appendf(body, `{"sku":"%x","title":"Crème caramel, box of %d","price":%d.%02d},`,
			random.Uint64(), random.IntN(50), random.IntN(1000), random.IntN(100))
	}
	return string(body) + "{}]}"
}
