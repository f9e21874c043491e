package simulation

import (
	"iter"
	"slices"
	"time"

	"source-sqs/tests/simulation/check"
)

const maxSinks = 3

// addFeatures gives two plans in three some of: stages, several sinks, dedupe, queues that come and go, and Flow.
func (p *plan) addFeatures(d random) {
	if d.IntN(3) == 0 {
		return
	}
	for i := range p.queues {
		if d.chance(0.4) {
			p.queues[i].addSplit(d)
		}
	}
	if d.chance(0.3) { // on one queue only, since every process takes milliseconds to compile each filter
		p.queues[d.IntN(len(p.queues))].addFilter(d)
	}
	if d.chance(0.2) {
		p.useFlow()
		return
	}
	if d.chance(0.5) {
		p.addSinks(d)
	}
	if d.chance(0.4) {
		p.addDedupe(d)
	}
	if d.chance(0.3) {
		p.addAbsences(d)
	}
}

func (q *queuePlan) messages() iter.Seq[*check.Message] {
	return func(yield func(*check.Message) bool) {
		for _, a := range q.arrivals {
			for i := range a.messages {
				if !yield(&a.messages[i]) {
					return
				}
			}
		}
	}
}

func partsOf(queues ...queuePlan) (parts []*check.Part) {
	for _, q := range queues {
		for m := range q.messages() {
			for i := range m.Parts {
				parts = append(parts, &m.Parts[i])
			}
		}
	}
	return parts
}

// addSplit puts more parts before and after the one that each message has.
func (q *queuePlan) addSplit(d random) {
	q.split = pick(d, splitLines, splitJSON, splitPath)
	for m := range q.messages() {
		for range pick(d, 0, 0, 1, 1, 3) {
			m.Parts = slices.Insert(m.Parts, d.IntN(len(m.Parts)+1), newPart(d.IntN(50)))
		}
		if d.chance(0.01) {
			m.Parts = nil
		}
	}
	if d.chance(0.03) {
		q.addLargeMessages(d)
	}
}

// addLargeMessages adds more than the engine writes to a sink at once, so that a message's parts are in several writes.
func (q *queuePlan) addLargeMessages(d random) {
	large := arrival{at: q.arrivals[0].at}
	for range 2 {
		m := q.message(d, 1, 200_000)
		m.Parts = append(m.Parts, newPart(200_000), newPart(200_000))
		large.messages = append(large.messages, m)
	}
	q.arrivals = append(q.arrivals, large)
}

func (q *queuePlan) addFilter(d random) {
	q.filter = true
	drops, failures := pick(d, 0.1, 0.5), pick(d, 0, 0.02, 0.1)
	for _, part := range partsOf(*q) {
		part.Binding = d.verdict(drops, failures, 0)
	}
}

// verdict returns Drop, Fail and Poison in about the given shares, and otherwise Accept.
func (d random) verdict(drops, failures, poison float64) check.Verdict {
	switch {
	case d.chance(drops):
		return check.Drop
	case d.chance(failures):
		return check.Fail
	case d.chance(poison):
		return check.Poison
	}
	return check.Accept
}

// addSinks adds one or two sinks, and gives some of the sinks their own queues and filters.
func (p *plan) addSinks(d random) {
	for range 1 + d.IntN(maxSinks-1) {
		s := sinkPlan{batchMode: pick(d, atomic, partial, halving), faults: newFaultProfile(d, p.faultPeriod), filter: d.chance(0.5)}
		s.traits = newTraits(d, s.batchMode)
		var drops, failures, poison float64
		if s.filter {
			drops, failures = pick(d, 0.1, 0.6), pick(d, 0, 0, 0.03)
		}
		if s.batchMode != atomic {
			poison = pick(d, 0, 0, 0.03)
		}
		for _, part := range partsOf(p.queues...) {
			part.Sinks = append(part.Sinks, d.verdict(drops, failures, poison))
		}
		p.sinks = append(p.sinks, s)
	}

	// With a filter on the first sink too, there are parts that no sink takes.
	if p.sinks[0].filter = d.chance(0.2); p.sinks[0].filter {
		for _, part := range partsOf(p.queues...) {
			if d.chance(0.1) {
				part.Sinks[0] = check.Drop
			}
		}
	}

	takesAll := d.IntN(len(p.sinks)) // a capture does not start if a queue has no sink
	for i := range p.sinks {
		for _, q := range p.queues {
			if i != takesAll && d.chance(0.5) {
				p.sinks[i].queues = append(p.sinks[i].queues, q.name)
			}
		}
	}
}

// addDedupe turns one sink into a bucket with dedupe, and makes sure that the processes crash.
func (p *plan) addDedupe(d random) {
	number := d.IntN(len(p.sinks))
	p.makeAtomic(number)
	p.sinks[number].dedupe, p.sinks[number].prefix = true, pick(d, "all/", "%{queue}/", "%{.shard}/")
	if p.machines[0].lifetime == 0 {
		p.machines[0].lifetime = p.faultPeriod / 2
	}
}

// addWrappers moves the content of some queues that split to S3 objects, and puts the bodies of some in SNS envelopes.
func (p *plan) addWrappers(d random) {
	p.reads = newFaultProfile(d, p.faultPeriod)
	for i := range p.queues {
		q := &p.queues[i]
		q.objects = q.split != "" && d.chance(0.3)
		large := slices.ContainsFunc(partsOf(*q), func(part *check.Part) bool { return part.Size > 500_000 })
		q.sns = (q.objects || !large) && d.chance(0.15)
		missing := pick(d, 0, 0.05)
		for m := range q.messages() {
			if m.InObject = q.objects; m.InObject && len(m.Parts) > 0 && !q.mistyped && p.rejectionLimit == 0 && d.chance(missing) {
				m.Missing, m.Parts = true, m.Parts[:1]
				m.Parts[0].Binding = check.Fail
			}
		}
	}
}

// addTables turns some of the plain sinks into tables, whose commits have faults of their own.
func (p *plan) addTables(d random) {
	for i := range p.sinks {
		if s := &p.sinks[i]; !p.flow && !s.dedupe && d.chance(0.25) {
			s.table, s.commits = true, newFaultProfile(d, p.faultPeriod)
			s.commits.rate = pick(d, 0.05, 0.3, 0.6) // there are few commits
		}
	}
}

// makeAtomic has a sink store all of a write or none, and accept any document.
func (p *plan) makeAtomic(number int) {
	s := &p.sinks[number]
	s.batchMode, s.traits.Target, s.traits.Partial = atomic, string(atomic), false
	for _, part := range partsOf(p.queues...) {
		if part.Sinks[number] == check.Poison {
			part.Sinks[number] = check.Accept
		}
	}
}

// addAbsences takes queues away from the processes for a while: some from the start, and some just after messages arrive.
func (p *plan) addAbsences(d random) {
	for i := range p.machines[1:] {
		p.machines[1+i].listingLag = pick(d, 0, d.upTo(20*time.Second))
	}
	for i := range p.queues {
		q := &p.queues[i]
		for range 1 + d.IntN(3) {
			from := pick(d, 0, d.upTo(p.faultPeriod), pick(d, q.arrivals...).at+d.upTo(time.Second), pick(d, q.arrivals...).at+d.upTo(5*time.Second))
			q.absences = append(q.absences, check.Span{From: from, To: min(p.faultPeriod, from+d.upTo(pick(d, 2*time.Second, p.faultPeriod/3)))})
		}
	}
}

func (p *plan) hasAbsences() bool {
	return slices.ContainsFunc(p.queues, func(q queuePlan) bool { return len(q.absences) > 0 })
}

// useFlow makes Flow's runtime the sink. It has no dead letters, and its outages are commits that take long.
func (p *plan) useFlow() {
	p.makeAtomic(0)
	p.flow, p.deadLetters, p.maxRetries = true, false, nil
	s := &p.sinks[0]
	s.traits.UncheckedWrites = false
	s.faults.stalls, s.faults.outages = append(s.faults.stalls, s.faults.outages...), nil
}

// addMistakes gives some plans a filter that is mistyped during the fault period, or one that fails on nearly every part.
// Either ends a process, so they are left out where a failed queue would not.
func (p *plan) addMistakes(d random) {
	if p.hasAbsences() {
		return
	}
	switch q := &p.queues[d.IntN(len(p.queues))]; {
	case d.chance(0.08):
		q.mistyped = true
	case d.chance(0.1) && p.deadLetters:
		p.rejectionLimit, q.filter = pick(d, 3, 10), true
		accepted := pick(d, 0, 0, 0.05)
		for _, part := range partsOf(*q) {
			if part.Binding = check.Fail; d.chance(accepted) {
				part.Binding = check.Accept
			}
		}
	}
}
