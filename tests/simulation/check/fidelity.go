package check

import "slices"

// fidelity: what is written is what was sent, goes only where it is wanted, and always has the same key.
func (ck *checker) fidelity(m int) {
	log, keys := ck.logs[m], map[int]string{} // by part
	for _, a := range log.attempts {
		expected := slices.ContainsFunc(log.expected, func(e expectation) bool {
			return e.Output == a.Output && (e.verdict != Fail || a.DeadLetter)
		})
		switch key, seen := keys[a.Part]; {
		case !expected:
			ck.report("fidelity", []int{m}, "m%d's %v was written, against a routing key, a filter or a sink's queues", m, a.Output)
		case a.Sum != ck.Messages[m].Parts[a.Part].Sum:
			ck.report("fidelity", []int{m}, "m%d's %v was written with other content at %v", m, a.Output, a.To)
		case seen && a.Key != key:
			ck.report("fidelity", []int{m}, "m%d's %v was written as %q and as %q", m, a.Output, key, a.Key)
		}
		keys[a.Part] = a.Key
	}
}

// A partID names one part of one message.
type partID struct{ message, part int }

// distinctKeys: no two parts have the same key, since one would overwrite the other.
func (ck *checker) distinctKeys() {
	owners := map[string]partID{}
	for _, w := range ck.Writes {
		for _, d := range w.Documents {
			id := partID{d.Message, d.Part}
			if owner, taken := owners[d.Key]; taken && owner != id {
				ck.report("fidelity", []int{owner.message, d.Message}, "part %d of m%d and part %d of m%d both have the key %q", owner.part, owner.message, d.Part, d.Message, d.Key)
				return
			}
			owners[d.Key] = id
		}
	}
}
