package check

import (
	"slices"
	"strings"
)

func (p Process) endedAtRejectionLimit() bool {
	return strings.Contains(p.Error, "max_consecutive_rejections")
}

// rejectionLimit: stages that accept nothing dead-letter no more messages than the limit,
// and they end a process only after that many messages, however many parts those have.
func (ck *checker) rejectionLimit(p int) {
	limit := ck.Setup.RejectionLimit
	if limit == 0 {
		return
	}
	failed, lettered, mayAccept := map[string]int{}, map[string][]int{}, map[string]bool{}
	for m, sent := range ck.Messages {
		if sent.Category != Wanted || !slices.ContainsFunc(ck.logs[m].events, func(e Event) bool { return e.Kind == Delivered && ck.Calls[e.Call].Process == p }) {
			continue
		}
		// The routing and each sink's filter have a limit too.
		failed[sent.Queue] += min(countFunc(ck.Setup.expectations(sent), func(e expectation) bool { return e.verdict == Fail }), 1)
		mayAccept[sent.Queue] = mayAccept[sent.Queue] || slices.ContainsFunc(sent.Parts, func(part Part) bool { return part.Binding != Fail })
		if slices.ContainsFunc(ck.logs[m].attempts, func(a attempt) bool { return a.Process == p && a.DeadLetter }) {
			lettered[sent.Queue] = append(lettered[sent.Queue], m)
		}
	}
	most := 0
	for queue, count := range failed {
		if most = max(most, count); !mayAccept[queue] && len(lettered[queue]) > limit {
			ck.report("rejection limit", lettered[queue][:1], "p%d accepted nothing of %s, and dead-lettered %d of its messages", p, queue, len(lettered[queue]))
		}
	}
	if ck.Processes[p].endedAtRejectionLimit() && most < limit {
		ck.report("rejection limit", nil, "p%d ended at the limit of %d, with at most %d rejected messages of one queue", p, limit, most)
	}
}
