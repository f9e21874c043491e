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
		if c.Process == p && c.Effect == Permanent && c.Read != 0 {
			if permanent = true; stop == 0 || c.Read < stop {
				stop = c.Read
			}
		}
	}
	permanent = permanent || slices.ContainsFunc(ck.Writes, func(w Write) bool { return w.Process == p && w.Permanent })
	switch {
	case process.Exited == 0 || stop != 0 && process.Exited-stop > stopLimit:
		ck.report("stop", nil, "p%d had to stop at %v, and was still running %v later", p, stop, stopLimit)
	case !permanent && !process.Finite && (process.Signalled == 0 || process.Error != ""):
		ck.report("retries", nil, "p%d met no permanent fault, and ended at %v with %q", p, process.Exited, process.Error)
	}
}

// release: a stop that SQS does not hinder leaves hidden no message that the process has read,
// unless it was sent back to wait.
func (ck *checker) release(p int) {
	process := ck.Processes[p]
	stop := Span{process.Signalled - recovery, process.Exited}
	hindered := slices.ContainsFunc(ck.Calls, func(c Call) bool { return c.Process == p && c.Effect >= Late && c.Overlaps(stop) })
	if process.Signalled == 0 || hindered || ck.deniedBy(p, process.Exited) {
		return
	}
	for m, messageLog := range ck.logs {
		var last, delivery Event
		for _, e := range messageLog.events {
			if e.At <= process.Exited {
				if last = e; e.Kind == Delivered {
					delivery = e
				}
			}
		}
		if last.Kind != Delivered && last.Kind != Extended || last.Until <= process.Exited || messageLog.metBy(Copied, process.Exited) {
			continue
		}
		receive := ck.Calls[delivery.Call]
		refused := slices.ContainsFunc(messageLog.calls, func(c Call) bool { return c.Process == p && c.Effect >= Refused })
		if receive.Process == p && receive.Read != 0 && receive.Effect == Unharmed && !refused && !ck.mayBeSentBack(m, p) {
			ck.report("release", []int{m}, "p%d stopped, and left m%d hidden until %v", p, m, last.Until)
		}
	}
}

// mayBeSentBack reports whether a process had reason to leave the message, or one before it in its group.
func (ck *checker) mayBeSentBack(m, p int) bool {
	for earlier, sent := range ck.Messages[:m+1] {
		if earlier != m && (sent.Group == "" || sent.group() != ck.Messages[m].group()) {
			continue
		}
		declined := slices.ContainsFunc(ck.logs[earlier].attempts, func(a attempt) bool {
			return a.Process == p && (a.Outcome == Rejected || a.Outcome != Stored && ck.Setup.MaxRetries != nil)
		})
		if sent.Category == Foreign || declined && !ck.Setup.DeadLetters {
			return true
		}
	}
	return false
}
