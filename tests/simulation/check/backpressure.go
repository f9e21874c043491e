package check

import "slices"

// backpressure: a slow sink spends no deliveries. A running process reads every answer that reaches it
// unharmed, and keeps a sound message hidden from then on, unless something else goes wrong.
func (j *judge) backpressure(m int) {
	for _, l := range j.lapses(m) {
		p := l.receive.Process
		holder := j.Processes[p]
		ended := max(holder.Exited, holder.Crashed)
		running := !holder.Finite && (ended == 0 || l.term.To+stopLimit < ended)
		if !running || l.receive.Effect > Unsized {
			continue
		}
		if l.receive.Read == 0 {
			j.broke("backpressure", []int{m}, "p%d never read the answer that delivered m%d, which lapsed at %v", p, m, l.term.To)
			return
		}
		if !j.metFault(p, l) && !j.mayBeSentBack(m, p) && !j.lives[m].metBy(Copied, l.term.To) && j.causeOf(m, l) == "" {
			j.broke("backpressure", []int{m}, "p%d let m%d lapse at %v, though SQS was answering", p, m, l.term.To)
			return
		}
	}
}

// metFault reports whether any call of a process failed during a hold.
func (j *judge) metFault(p int, l lapse) bool {
	hold := Span{l.receive.From, l.term.To}
	return slices.ContainsFunc(j.Calls, func(c Call) bool { return c.Process == p && c.Effect >= Damaged && c.Overlaps(hold) })
}
