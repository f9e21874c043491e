package check

import "slices"

// backpressure: a slow sink causes no redeliveries. A running process reads every answer that reaches it
// intact, and keeps a valid message hidden from then on, unless something else goes wrong.
func (ck *checker) backpressure(m int) {
	for _, l := range ck.expiries(m) {
		p := l.receive.Process
		holder := ck.Processes[p]
		ended := max(holder.Exited, holder.Crashed)
		running := !holder.Finite && (ended == 0 || l.term.To+stopLimit < ended)
		cancelled := l.receive.Read == 0 && ck.removing(p, m, l.receive.Span)
		if !running || cancelled || l.receive.Effect > Unsized {
			continue
		}
		if l.receive.Read == 0 {
			ck.report("backpressure", []int{m}, "p%d never read the answer that delivered m%d, which lapsed at %v", p, m, l.term.To)
			return
		}
		if !ck.hadFault(p, l) && !ck.mayBeSentBack(m, p) && !ck.logs[m].metBy(Copied, l.term.To) && ck.causeOf(m, l) == "" {
			ck.report("backpressure", []int{m}, "p%d let m%d expire at %v, though SQS was answering", p, m, l.term.To)
			return
		}
	}
}

// hadFault reports whether any call of a process failed during a hold.
func (ck *checker) hadFault(p int, l hold) bool {
	return slices.ContainsFunc(ck.Calls, func(c Call) bool { return c.Process == p && c.Effect >= Damaged && c.Overlaps(l.span()) })
}
