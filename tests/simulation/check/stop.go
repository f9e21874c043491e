package check

import (
	"slices"
	"time"
)

// stopLimit is how long a stop may take.
const stopLimit = 10 * time.Second

// ending: a stop is prompt, and a process ends by itself exactly when it gets a permanent error.
func (ck *checker) ending(p int) {
	process := ck.Processes[p]
	if process.Crashed != 0 {
		return
	}
	stop, permanent := process.Signalled, false
	for _, c := range ck.Calls {
		if c.Process == p && c.Effect == Permanent && c.Read != 0 && !ck.Setup.Isolated {
			if permanent = true; stop == 0 || c.Read < stop {
				stop = c.Read
			}
		}
	}
	permanent = permanent || slices.ContainsFunc(ck.Writes, func(w Write) bool { return w.Process == p && w.Permanent })
	permanent = permanent || process.Mistyped || process.endedAtRejectionLimit()
	switch {
	case process.Exited == 0 || stop != 0 && process.Exited-stop > stopLimit:
		ck.report("stop", nil, "p%d had to stop at %v, and was still running %v later", p, stop, stopLimit)
	case !permanent && !process.Finite && (process.Signalled == 0 || process.Error != ""):
		ck.report("retries", nil, "p%d met no permanent fault, and ended at %v with %q", p, process.Exited, process.Error)
	}
}

// release: a stop, or the removal of a queue, that SQS does not hinder leaves
// hidden no message that the process has read, unless it was sent back to wait.
func (ck *checker) release(p int) {
	process := ck.Processes[p]
	if stop := (Span{process.Signalled, process.Exited}); stop.From != 0 && !ck.hindered(p, stop) {
		for m := range ck.Messages {
			if until, hidden := ck.leftHidden(m, p, stop.To); hidden {
				ck.report("release", []int{m}, "p%d stopped, and left m%d hidden until %v", p, m, until)
			}
		}
	}
	for _, r := range ck.Removals {
		if r.Process != p || r.To == Unfinished || ck.hindered(p, r.Span) {
			continue
		}
		for m, sent := range ck.Messages {
			if until, hidden := ck.leftHidden(m, p, r.To); hidden && sent.Queue == r.Queue {
				ck.report("release", []int{m}, "p%d removed %s, and left m%d hidden until %v", p, r.Queue, m, until)
			}
		}
	}
}

// hindered reports whether SQS may have kept a process from deleting or releasing messages during a span.
func (ck *checker) hindered(p int, during Span) bool {
	during.From -= recovery
	return ck.deniedBy(p, during.To) ||
		slices.ContainsFunc(ck.Calls, func(c Call) bool { return c.Process == p && c.Effect >= Late && c.Overlaps(during) })
}

// leftHidden reports whether a message that a process should have released by some time was still hidden then.
func (ck *checker) leftHidden(m, p int, at time.Duration) (until time.Duration, hidden bool) {
	log := ck.logs[m]
	var last, delivery Event
	for _, e := range log.events {
		if e.At <= at {
			if last = e; e.Kind == Delivered {
				delivery = e
			}
		}
	}
	if last.Kind != Delivered && last.Kind != Extended || last.Until <= at || log.metBy(Copied, at) {
		return 0, false
	}
	receive := ck.Calls[delivery.Call]
	if receive.Process != p || receive.Read == 0 || receive.Effect != Unharmed {
		return 0, false
	}
	refused := slices.ContainsFunc(log.calls, func(c Call) bool { return c.Process == p && c.Effect >= Refused })
	abandoned := slices.ContainsFunc(ck.removals(p, m, Span{receive.From, at}), func(removal Span) bool { return ck.hindered(p, removal) })
	return last.Until, !refused && !abandoned && !ck.mayBeSentBack(m, p)
}

// mayBeSentBack reports whether a process had reason to leave the message, or one before it in its group.
func (ck *checker) mayBeSentBack(m, p int) bool {
	for earlier, sent := range ck.Messages[:m+1] {
		if earlier != m && (sent.Group == "" || sent.group() != ck.Messages[m].group()) {
			continue
		}
		declined := slices.ContainsFunc(ck.logs[earlier].attempts, func(a attempt) bool {
			return a.Process == p && (a.Outcome == Rejected || !a.committed() && a.Outcome != Staged && !a.Commit && ck.Setup.MaxRetries != nil)
		}) || slices.ContainsFunc(ck.logs[earlier].expected, func(e expectation) bool { return e.verdict == Fail })
		if sent.Category == Foreign || declined && !ck.Setup.DeadLetters {
			return true
		}
	}
	return false
}
