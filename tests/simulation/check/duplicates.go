package check

import (
	"cmp"
	"slices"
	"time"
)

const (
	// lastChance is the end of a visibility window. A failure before it leaves time to try again, and so explains no expiry.
	lastChance = 2 * time.Second
	// recovery is how long after an outage a call made during it may still hang.
	recovery = 12 * time.Second
	// longestHold is the 12 hours for which SQS lets a message be hidden, less a margin.
	longestHold = 12*time.Hour - 2*time.Minute
)

// duplicates: every copy of an output after the first has a cause in its message's own history.
//
// A write that was reported as failed is its own cause, so only acknowledged ones count. Each copy that SQS
// has of the message pays for one. Any other must come from a process that then lost its hold through no fault
// of its own, and that process must not write it again, or else from a delivery that could not be completed.
func (ck *checker) duplicates(m int, o Output) {
	var acknowledged []attempt
	durable := 0
	for _, a := range ck.logs[m].attemptsAt(o) {
		if a.durable() {
			durable++
		}
		if a.Outcome == Stored || a.Outcome == Confirmed {
			acknowledged = append(acknowledged, a)
		}
	}
	if durable < 2 {
		return
	}
	if len(acknowledged) < durable {
		ck.Notes["duplicate after an ambiguous write"]++
	}
	if len(acknowledged) < 2 {
		return
	}

	unexplained := 0
	for i, a := range acknowledged {
		cause := ck.lostHold(m, a)
		// A process remembers what it has committed until it removes the queue.
		again := slices.ContainsFunc(acknowledged[i+1:], func(later attempt) bool {
			return later.Process == a.Process && !ck.removing(a.Process, m, Span{a.From, later.To})
		})
		if again {
			cause = ck.staleAnswer(m, a.Process)
		}
		if cause = cmp.Or(cause, ck.incomplete(m, a)); cause == "" {
			unexplained++
		} else {
			ck.Notes["duplicate after "+cause]++
		}
	}
	copies := 1
	if slices.ContainsFunc(ck.logs[m].events, func(e Event) bool { return e.Kind == Delivered && e.Duplicate }) {
		copies++
	}
	if unexplained > copies {
		ck.report("duplicates", []int{m}, "m%d's %v was stored %d times, %d of them with no cause", m, o, durable, unexplained-copies)
	} else if unexplained > 1 {
		ck.Notes["duplicate after SQS delivered a second copy"]++
	}
}

// staleAnswer explains how one process can write a message twice: an answer was so late that it misjudged its hold.
func (ck *checker) staleAnswer(m, process int) string {
	for _, l := range ck.expiries(m) {
		if l.receive.Process == process && l.receive.Effect == Late && l.term.From <= l.receive.To {
			return "a late answer to its receive"
		}
	}
	return ""
}

// lostHold says why the process that wrote a document could not keep its message until the delete, or returns "".
func (ck *checker) lostHold(m int, a attempt) string {
	for _, l := range ck.expiries(m) {
		if l.covers(a) {
			if cause := ck.causeOf(m, l); cause != "" {
				return cause
			}
		}
	}
	return ""
}

func (ck *checker) causeOf(m int, l hold) string {
	p := l.receive.Process
	holder := ck.Processes[p]
	end := Span{l.term.To - lastChance, l.term.To}
	named := func(match func(Call) bool) bool {
		return slices.ContainsFunc(ck.logs[m].calls, func(c Call) bool { return c.Process == p && match(c) })
	}
	deleteFailed := func(during Span) bool {
		return named(func(c Call) bool { return c.Action == Delete && c.Effect >= Late && c.Overlaps(during) })
	}
	ended := max(holder.Exited, holder.Crashed) // a crash may cut a stop short
	stop := Span{ended - stopLimit, ended}
	leaving := ended != 0 && stop.From <= l.term.To

	switch {
	case holder.Crashed != 0 && holder.Crashed <= l.term.To:
		return "a crash of its holder"
	case l.term.To-l.receive.From >= longestHold:
		return "a hold of 12 hours"
	case ck.deniedBy(p, l.term.To):
		return "an expiry while extension was denied"
	case l.receive.Effect == Late && l.term.From <= l.receive.To:
		return "a late answer to its receive"
	case named(func(c Call) bool { return c.Effect >= Refused && c.Overlaps(l.span()) }):
		return "a refused delete or extension"
	case named(func(c Call) bool { return c.Action == Change && c.Effect >= Late && c.Overlaps(end) }):
		return "an expiry while its extension failed"
	case leaving && deleteFailed(stop):
		return "a stop while its delete failed"
	case slices.ContainsFunc(ck.removals(p, m, l.span()), deleteFailed):
		return "a removal of its queue while its delete failed"
	case slices.ContainsFunc(ck.Outages, func(o Outage) bool { return o.Process == p && end.Overlaps(Span{o.From, o.To + recovery}) }):
		return "an expiry during an outage"
	}
	return ""
}

func (ck *checker) deniedBy(p int, at time.Duration) bool {
	return slices.ContainsFunc(ck.Calls, func(c Call) bool { return c.Process == p && c.Effect == Denied && c.From <= at })
}
