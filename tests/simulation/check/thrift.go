package check

import (
	"slices"
	"time"
)

// thrift: a running process does not take a message and release it over and over, since each time spends one
// of the deliveries that a redrive policy allows. Between two releases, it must have written some of the group.
func (j *judge) thrift(m int) {
	released := map[int]time.Duration{} // when each process last did
	for _, e := range j.lives[m].events {
		if e.Kind != Released {
			continue
		}
		p := j.Calls[e.Call].Process
		process := j.Processes[p]
		if process.Finite || e.At+stopLimit >= max(process.Exited, process.Crashed) {
			continue
		}
		if before, again := released[p]; again && !j.wroteGroup(p, j.Messages[m], Span{before, e.At}) {
			j.broke("thrift", []int{m}, "p%d released m%d at %v and again at %v", p, m, before, e.At)
			return
		}
		released[p] = e.At
	}
}

func (j *judge) wroteGroup(p int, of Message, during Span) bool {
	return slices.ContainsFunc(j.Writes, func(w Write) bool {
		return w.Process == p && w.Overlaps(during) && slices.ContainsFunc(w.Documents, func(d Document) bool {
			return j.Messages[d.Message].group() == of.group()
		})
	})
}
