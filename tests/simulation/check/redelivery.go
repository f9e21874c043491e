package check

import (
	"slices"
	"time"
)

// redelivery: a running process does not take a message and release it over and over, since each time uses one
// of the deliveries that a redrive policy allows. Between two releases, it must have written some of the group.
func (ck *checker) redelivery(m int) {
	released := map[int]time.Duration{} // when each process last did
	for _, e := range ck.logs[m].events {
		if e.Kind != Released {
			continue
		}
		p := ck.Calls[e.Call].Process
		process := ck.Processes[p]
		if process.Finite || e.At+stopLimit >= max(process.Exited, process.Crashed) || ck.removing(p, m, ck.Calls[e.Call].Span) {
			continue
		}
		if before, again := released[p]; again && !ck.wroteGroup(p, ck.Messages[m], Span{before, e.At}) {
			ck.report("redelivery", []int{m}, "p%d released m%d at %v and again at %v", p, m, before, e.At)
			return
		}
		released[p] = e.At
	}
}

func (ck *checker) wroteGroup(p int, of Message, during Span) bool {
	return slices.ContainsFunc(ck.Writes, func(w Write) bool {
		return w.Process == p && w.Overlaps(during) && slices.ContainsFunc(w.Documents, func(d Document) bool {
			return ck.Messages[d.Message].group() == of.group()
		})
	})
}
