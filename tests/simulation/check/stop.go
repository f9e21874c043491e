package check

import (
	"slices"
	"time"
)

// stopLimit is how long a stop may take.
const stopLimit = 10 * time.Second

// ending: a stop is prompt, and a process ends by itself exactly when it meets a lasting fault.
func (j *judge) ending(p int) {
	process := j.Processes[p]
	if process.Crashed != 0 {
		return
	}
	stop, lasting := process.Signalled, false
	for _, c := range j.Calls {
		if c.Process == p && c.Effect == Lasting && c.Read != 0 {
			if lasting = true; stop == 0 || c.Read < stop {
				stop = c.Read
			}
		}
	}
	lasting = lasting || slices.ContainsFunc(j.Writes, func(w Write) bool { return w.Process == p && w.Lasting })
	switch {
	case process.Exited == 0 || stop != 0 && process.Exited-stop > stopLimit:
		j.broke("stop", nil, "p%d had to stop at %v, and was still running %v later", p, stop, stopLimit)
	case !lasting && !process.Finite && (process.Signalled == 0 || process.Error != ""):
		j.broke("patience", nil, "p%d met no lasting fault, and ended at %v with %q", p, process.Exited, process.Error)
	}
}

// release: a stop that SQS does not hinder leaves hidden no message that the process has read,
// unless it was sent back to wait.
func (j *judge) release(p int) {
	process := j.Processes[p]
	stop := Span{process.Signalled - recovery, process.Exited}
	hindered := slices.ContainsFunc(j.Calls, func(c Call) bool { return c.Process == p && c.Effect >= Late && c.Overlaps(stop) })
	if process.Signalled == 0 || hindered || j.deniedBy(p, process.Exited) {
		return
	}
	for m, life := range j.lives {
		var last, delivery Event
		for _, e := range life.events {
			if e.At <= process.Exited {
				if last = e; e.Kind == Delivered {
					delivery = e
				}
			}
		}
		if last.Kind != Delivered && last.Kind != Extended || last.Until <= process.Exited || life.metBy(Copied, process.Exited) {
			continue
		}
		receive := j.Calls[delivery.Call]
		refused := slices.ContainsFunc(life.calls, func(c Call) bool { return c.Process == p && c.Effect >= Refused })
		if receive.Process == p && receive.Read != 0 && receive.Effect == Unharmed && !refused && !j.mayBeSentBack(m, p) {
			j.broke("release", []int{m}, "p%d stopped, and left m%d hidden until %v", p, m, last.Until)
		}
	}
}

// mayBeSentBack reports whether a process had reason to leave the message, or one before it in its group.
func (j *judge) mayBeSentBack(m, p int) bool {
	for earlier, sent := range j.Messages[:m+1] {
		if earlier != m && (sent.Group == "" || sent.group() != j.Messages[m].group()) {
			continue
		}
		declined := slices.ContainsFunc(j.lives[earlier].attempts, func(a attempt) bool {
			return a.Process == p && (a.Outcome == Rejected || a.Outcome != Stored && j.Setup.MaxRetries != nil)
		})
		if sent.Nature == Foreign || declined && !j.Setup.DeadLetters {
			return true
		}
	}
	return false
}
