package check

import "slices"

// durability: a message is deleted only once each of its parts is stored in every sink that takes it,
// or is a stored dead letter, or was dropped by the binding's filter.
func (ck *checker) durability(m int) {
	log := ck.logs[m]
	for _, e := range log.events {
		if e.Kind == Redriven && !ck.Setup.staysInQueue(ck.Messages[m]) {
			ck.Notes["valid message moved by the queue's redrive policy"]++
		}
		if e.Kind != Deleted {
			continue
		}
		if ck.Messages[m].Category == Foreign {
			ck.report("durability", []int{m}, "m%d was deleted at %v, though it was to be left in its queue", m, e.At)
		}
		for _, expected := range log.expected {
			if !slices.ContainsFunc(log.attemptsAt(expected.Output), func(a attempt) bool { return a.durable() && a.To <= e.At }) {
				ck.report("durability", []int{m}, "m%d was deleted at %v, when its %v was not stored", m, e.At, expected.Output)
			}
		}
	}
}

// deadLetters: a valid document becomes one only when that delivery has used up max_retries.
func (ck *checker) deadLetters(m int, expected expectation) {
	if expected.verdict != Accept {
		return
	}
	attempts := ck.logs[m].attemptsAt(expected.Output)
	for _, letter := range attempts {
		if !letter.DeadLetter || !letter.durable() {
			continue
		}
		failures := 0
		for _, a := range attempts {
			sameDelivery := a.Process == letter.Process && a.Receive == letter.Receive
			if sameDelivery && !a.DeadLetter && !a.Commit && a.To <= letter.From && (a.Outcome == Failed || a.Outcome == Ambiguous) {
				failures++
			}
		}
		if limit := ck.Setup.MaxRetries; limit == nil || failures <= *limit {
			ck.report("dead letters", []int{m}, "m%d's %v is valid, and became a dead letter after %d failed writes", m, expected.Output, failures)
		}
		ck.Notes["valid document dead-lettered by max_retries"]++
	}
}
