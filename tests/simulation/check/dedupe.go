package check

import "slices"

// skips: a document is skipped only once one with the same content is stored.
func (ck *checker) skips(m int, o Output) {
	attempts := ck.logs[m].attemptsAt(o)
	for _, skipped := range attempts {
		same := func(a attempt) bool {
			return a.durable() && !a.DeadLetter && a.To <= skipped.To && a.Sum == skipped.Sum && a.Revision == skipped.Revision
		}
		if skipped.Outcome == Skipped && !slices.ContainsFunc(attempts, same) {
			ck.report("skips", []int{m}, "m%d's %v was skipped at %v, when its revision %d was not stored", m, o, skipped.To, skipped.Revision)
		}
	}
}

// dedupe: a sink with dedupe stores no document twice, except in the cases that the manual lists as not covered.
func (ck *checker) dedupe(m int, o Output) {
	if o.Sink == NoSink || !ck.Setup.Sinks[o.Sink].Dedupe {
		return
	}
	copies := slices.DeleteFunc(ck.logs[m].attemptsAt(o), func(a attempt) bool { return a.DeadLetter || !a.durable() })
	for i, later := range copies {
		for _, earlier := range copies[:i] {
			if earlier.Revision != later.Revision {
				ck.Notes["document stored again with other content"]++
			} else if limit := ck.dedupeLimit(m, earlier, later); limit != "" {
				ck.Notes["duplicate despite dedupe, after "+limit]++
			} else {
				ck.report("dedupe", []int{m}, "m%d's %v was stored at %v and again at %v", m, o, earlier.To, later.To)
			}
		}
	}
}

// dedupeLimit says why the later write could not have found the earlier one, or returns "".
func (ck *checker) dedupeLimit(m int, earlier, later attempt) string {
	// A write checks when it begins, unless it is the first attempt of a first delivery.
	retry := slices.ContainsFunc(ck.logs[m].attemptsAt(later.Output), func(a attempt) bool {
		return a.Process == later.Process && a.Receive == later.Receive && a.To < later.From && !a.committed()
	})
	checked := later.Receive > 1 || retry
	if checked && earlier.To < later.From {
		return ""
	}
	outlived := func(a attempt) bool {
		return slices.ContainsFunc(ck.expiries(m), func(h hold) bool { return h.covers(a) && h.term.To <= a.To })
	}
	switch {
	case outlived(earlier) || outlived(later):
		return "a write that outlived its visibility timeout"
	case earlier.Process != later.Process && ck.logs[m].metBy(Copied, later.From):
		return "SQS gave a copy each to two processes"
	case !checked && ck.logs[m].metBy(Copied, later.From) && ck.logs[m].metBy(Deleted, later.From):
		return "a copy arrived as a first delivery when the other had been deleted"
	}
	return ""
}
