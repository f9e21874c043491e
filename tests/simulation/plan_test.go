package simulation

import (
	"fmt"
	"strings"
	"time"

	"source-sqs/internal/capacity"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/sink"
	"source-sqs/spec"
	"source-sqs/tests/simulation/check"
)

// A plan is all that a seed fixes before the clock starts.
type plan struct {
	seed        uint64
	faultPeriod time.Duration // faults, crashes and arrivals all fall within it

	server   localsqs.Options
	queues   []queuePlan
	machines []machinePlan
	limits   capacity.Limits

	callFaults  float64       // the share of calls that meet a transient fault
	fatalFaults float64       // and a permanent one
	spared      uint64        // a bit for each transient fault that never strikes, so that the others strike often
	deniedFrom  time.Duration // when sqs:ChangeMessageVisibility is taken away for good, if it is

	sinks          []sinkPlan
	flow           bool // the only sink is Flow's runtime, of whose plan only the faults apply
	maxRetries     *int
	rejectionLimit int // of the bindings' stages
	deadLetters    bool
	letters        faultProfile // of the dead-letter store
	reads          faultProfile // of the objects that notifications announce
}

type sinkPlan struct {
	batchMode batchMode
	traits    sink.Traits
	faults    faultProfile
	queues    []string // that feed it; none means all
	filter    bool
	dedupe    bool
	prefix    string       // with dedupe, the template of its partitions
	table     bool         // its writes only stage documents
	commits   faultProfile // of a table
}

type queuePlan struct {
	name        string
	visibility  int // seconds
	maxReceives int // of its redrive policy, if it has one
	onMismatch  spec.OnMismatch
	sns         bool // its bodies are in SNS envelopes
	objects     bool // they announce S3 objects, which it splits
	split       string
	filter      bool
	mistyped    bool         // its filter is, until the fault period ends
	absences    []check.Span // in which the processes are not to capture it
	arrivals    []arrival
}

// An arrival is messages that are sent together.
type arrival struct {
	at       time.Duration
	messages []check.Message
	delay    time.Duration
}

// A machinePlan is for one process after another.
type machinePlan struct {
	lifetime   time.Duration // of each, at most; zero if they are left alone
	outages    []outage
	listingLag time.Duration // how late they learn that a queue has come or gone
}

type outage struct {
	check.Span
	action string // empty for all
	fault  callFault
}

func newPlan(seed uint64) *plan {
	d := newRandom(seed, planStream)
	p := &plan{
		seed:        seed,
		faultPeriod: pick(d, 10*time.Second, 40*time.Second, 40*time.Second, 150*time.Second, 400*time.Second),
		server: localsqs.Options{
			Seed:          seed,
			Latency:       time.Duration(pick(d, 2, 20, 20, 150)) * time.Millisecond,
			ShortReceives: pick(d, 0, 0.1, 0.5),
			Duplicates:    pick(d, 0, 0, 0.02, 0.3),
			InFlightLimit: pick(d, 0, 0, 0, 0, 0, 0, 0, 40),
		},
		limits:      limits(pick[int64](d, 33, 110, 110_000), pick(d, 2, 8, 512), pick[int64](d, 16<<10, 64<<20)),
		callFaults:  pick(d, 0, 0.02, 0.1, 0.3),
		spared:      pick(d, 0, d.Uint64()|d.Uint64()|d.Uint64()),
		fatalFaults: pick(d, 0, 0, 0, 0.01),
		sinks:       []sinkPlan{{batchMode: pick(d, atomic, partial, halving)}},
		maxRetries:  pick(d, nil, nil, nil, new(0), new(2)),
		deadLetters: d.chance(0.6),
	}
	first := &p.sinks[0]
	first.traits, first.faults = newTraits(d, first.batchMode), newFaultProfile(d, p.faultPeriod)
	p.letters = newFaultProfile(d, p.faultPeriod)
	if d.chance(0.12) {
		p.deniedFrom = pick(d, 1, d.upTo(p.faultPeriod))
	}
	for i := range pick(d, 1, 1, 2, 3) {
		p.queues = append(p.queues, p.newQueue(d, i))
	}
	for range pick(d, 1, 2, 3) {
		machine := machinePlan{lifetime: pick(d, 0, p.faultPeriod, p.faultPeriod/4)}
		for _, span := range d.spans(pick(d, 0, 2), p.faultPeriod) {
			machine.outages = append(machine.outages, outage{span, pick(d, "", "", check.Delete, check.Change), pick(d, outageFaults()...)})
		}
		p.machines = append(p.machines, machine)
	}
	switch {
	case d.chance(0.06):
		p.flood(d)
	case d.chance(0.003):
		p.longOutage(d)
		return p // it is slow enough without more features
	case d.chance(0.04):
		p.burst(d)
	}
	p.addFeatures(newRandom(seed, featureStream))
	p.addMistakes(newRandom(seed, mistakeStream))
	p.addTables(newRandom(seed, tableStream))
	p.addWrappers(newRandom(seed, wrapperStream))
	return p
}

func newTraits(d random, mode batchMode) sink.Traits {
	return sink.Traits{
		Kind: "simulated", Target: string(mode), Partial: mode == partial,
		FlushRecords: pick(d, 0, 5, 50), FlushBytes: pick(d, 2<<10, 1<<20), FlushAge: pick(d, 10*time.Millisecond, time.Second, 8*time.Second),
		MaxRecords: pick(d, 0, 0, 3, 10), MaxBytes: pick(d, 0, 0, 4<<10),
		Writers: pick(d, 1, 2, 4), Forwards: d.chance(0.2), UncheckedWrites: d.chance(0.2),
	}
}

func limits(held int64, extraPollers int, responseBytes int64) capacity.Limits {
	l := capacity.For(1<<40, 1<<20)
	l.Held, l.ExtraPollers, l.ResponseBytes = held, extraPollers, responseBytes
	return l
}

func (p *plan) newQueue(d random, index int) queuePlan {
	q := queuePlan{
		name:        fmt.Sprint("q", index, pick(d, "", ".fifo")),
		visibility:  pick(d, 0, 2, 5, 5, 30, 30, 120),
		maxReceives: pick(d, 0, 0, 0, 0, 0, 4),
		onMismatch:  pick(d, "", "", "", "", "", "", spec.MismatchLeave, spec.MismatchDelete),
	}
	groups, poison := pick(d, 1, 3, 20), pick(d, 0, 0.03, 0.2)
	for range 1 + d.IntN(6) {
		a := arrival{at: pick(d, 1, d.upTo(p.faultPeriod), d.upTo(p.faultPeriod))}
		if !q.fifo() && d.chance(0.1) {
			a.delay = 7 * time.Second
		}
		for range 1 + d.IntN(pick(d, 3, 12, 30)) {
			m := q.message(d, groups, d.IntN(pick(d, 50, 50, 50, 2000)))
			switch {
			case d.chance(0.0005):
				m.Parts[0].Size = pick(d, 100_000, 100_000, 1_000_000)
			case p.sinks[0].batchMode != atomic && d.chance(poison):
				m.Parts[0].Sinks[0] = check.Poison
			case q.onMismatch == spec.MismatchLeave && d.chance(0.1):
				m.Category = check.Foreign
			case q.onMismatch == spec.MismatchDelete && d.chance(0.3):
				m.Category = check.Unwanted
			}
			a.messages = append(a.messages, m)
		}
		q.arrivals = append(q.arrivals, a)
	}
	return q
}

func (q queuePlan) fifo() bool { return strings.HasSuffix(q.name, ".fifo") }

func (q queuePlan) message(d random, groups, size int) check.Message {
	m := check.Message{Queue: q.name, Category: check.Wanted, Parts: []check.Part{newPart(size)}}
	if q.fifo() {
		m.Group = fmt.Sprint("g", d.IntN(groups))
	}
	return m
}

func newPart(size int) check.Part {
	return check.Part{Size: size, Binding: check.Accept, Sinks: []check.Verdict{check.Accept}}
}

// flood gives one queue a backlog of several times the limit on messages, or on bytes, and stalls the sink.
func (p *plan) flood(d random) {
	size, first := 20, &p.sinks[0]
	p.limits = limits(55, 3, 64<<20)
	first.traits.FlushRecords, first.traits.FlushBytes = 0, 1<<20
	if d.chance(0.5) {
		size = 1500
		p.limits = limits(110_000, 512, 48<<10)
		first.traits.FlushBytes, first.traits.Writers = 8<<10, 1
	}
	p.server.InFlightLimit = 0
	first.faults.stalls = append(first.faults.stalls, check.Span{To: min(p.faultPeriod, 20*time.Second)})

	q := &p.queues[0]
	q.arrivals = []arrival{{at: 1}}
	for range 400 {
		q.arrivals[0].messages = append(q.arrivals[0].messages, q.message(d, 60, size))
	}
	p.queues = p.queues[:1]
}

// burst sends to many idle queues at once, far more than fits in memory, while the sink is stalled.
func (p *plan) burst(d random) {
	first := &p.sinks[0]
	p.limits = limits(110_000, 512, 32<<10)
	first.traits.FlushRecords, first.traits.FlushBytes, first.traits.Writers = 0, 8<<10, 1
	first.faults.stalls = append(first.faults.stalls, check.Span{To: min(p.faultPeriod, 20*time.Second)})
	p.queues = nil
	for i := range 12 {
		q := queuePlan{name: fmt.Sprint("q", i, pick(d, "", ".fifo")), visibility: 3, arrivals: []arrival{{at: 2 * time.Second}}}
		for range 12 {
			q.arrivals[0].messages = append(q.arrivals[0].messages, q.message(d, 3, 1500))
		}
		p.queues = append(p.queues, q)
	}
}

// longOutage makes the destination fail for longer than SQS lets a message be held.
func (p *plan) longOutage(d random) {
	p.faultPeriod = 13 * time.Hour
	p.sinks[0].faults.outages, p.maxRetries, p.callFaults, p.fatalFaults = []check.Span{{To: p.faultPeriod}}, nil, 0, 0
	p.machines = make([]machinePlan, 2)
	q := queuePlan{name: p.queues[0].name, visibility: pick(d, 600, 43_200)}
	q.arrivals = []arrival{{at: 1, messages: []check.Message{q.message(d, 1, 20), q.message(d, 1, 20)}}}
	p.queues = []queuePlan{q}
}

func (p *plan) setup() check.Setup {
	setup := check.Setup{
		Queues: len(p.queues), Isolated: p.hasAbsences(), Flow: p.flow,
		DeadLetters: p.deadLetters, MaxRetries: p.maxRetries, RejectionLimit: p.rejectionLimit, InFlightLimit: p.server.InFlightLimit,
		Held: int(p.limits.Held), ExtraPollers: p.limits.ExtraPollers, ResponseBytes: int(p.limits.ResponseBytes),
	}
	for _, s := range p.sinks {
		setup.Sinks = append(setup.Sinks, check.Sink{Queues: s.queues, Dedupe: s.dedupe, Table: s.table, Writers: s.traits.Writers, FlushBytes: s.traits.FlushBytes})
	}
	pools := map[[maxSinks]bool]bool{} // by the sinks that they feed
	for _, q := range p.queues {
		if q.split != "" || q.filter {
			setup.Staged = append(setup.Staged, q.name)
		}
		var feeds [maxSinks]bool
		for i, s := range setup.Sinks {
			feeds[i] = s.Takes(q.name)
		}
		pools[feeds] = true
	}
	setup.Pools = len(pools)
	return setup
}

func (p *plan) String() string {
	lines := []string{fmt.Sprintf("fault period of %v; server %+v; limits %+v; dead letters %v; Flow %v", p.faultPeriod, p.server, p.limits, p.deadLetters, p.flow)}
	if p.maxRetries != nil {
		lines = append(lines, fmt.Sprint("max_retries ", *p.maxRetries))
	}
	for i, s := range p.sinks {
		lines = append(lines, fmt.Sprintf("sink %d: queues %v, filter %v, dedupe %v, prefix %q, table %v, %+v", i, s.queues, s.filter, s.dedupe, s.prefix, s.table, s.traits))
	}
	for _, q := range p.queues {
		lines = append(lines, fmt.Sprintf("%s: visibility %d s, redrive after %d, onMismatch %q, sns %v, objects %v, split %q, filter %v",
			q.name, q.visibility, q.maxReceives, q.onMismatch, q.sns, q.objects, q.split, q.filter))
	}
	return strings.Join(lines, "\n")
}
