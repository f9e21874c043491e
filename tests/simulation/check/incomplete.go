package check

import "slices"

// incomplete says why a message had to return to its queue although one of its outputs was committed, or returns "".
// SQS cannot take back part of a message, so the next delivery writes that output again.
func (ck *checker) incomplete(m int, a attempt) string {
	staged := slices.Contains(ck.Setup.Staged, ck.Messages[m].Queue)
	awaitsCommit := a.DeadLetter && ck.Messages[m].Group != "" && ck.Setup.Sinks[0].Table // of the messages before it
	if !staged && len(ck.Setup.Sinks) == 1 && !awaitsCommit {
		return "" // the message waits for no other output
	}
	holder := ck.Processes[a.Process]
	for _, h := range ck.holds(m) {
		switch {
		case !h.covers(a) || ck.receiveCommitted(m, a):
		case ck.mayBeSentBack(m, a.Process):
			return "a rejection of another document, with no dead-letter store"
		case h.term.To+stopLimit >= max(holder.Exited, holder.Crashed):
			return "a stop before the rest of its receive was committed"
		case staged && ck.removing(a.Process, m, h.span()): // a removal interrupts stages, but no write
			return "a removal of its queue before the rest of its receive was committed"
		}
	}
	return ""
}

// receiveCommitted reports whether the process committed every output of the receive that an attempt came from.
func (ck *checker) receiveCommitted(m int, a attempt) bool {
	for _, delivery := range ck.logs[m].events {
		if delivery.Kind != Delivered || delivery.Receive != a.Receive || ck.Calls[delivery.Call].Process != a.Process {
			continue
		}
		for _, e := range ck.Events {
			if e.Kind == Delivered && e.Call == delivery.Call && !ck.deliveryCommitted(e) {
				return false
			}
		}
	}
	return true
}

// deliveryCommitted reports whether every output of a delivery was committed. SQS can give one process two copies of
// a message with the same receive count, and their attempts look alike, so each copy needs a commit of its own.
func (ck *checker) deliveryCommitted(delivery Event) bool {
	log, p := ck.logs[delivery.Message], ck.Calls[delivery.Call].Process
	copies := countFunc(log.events, func(e Event) bool {
		return e.Kind == Delivered && e.Receive == delivery.Receive && ck.Calls[e.Call].Process == p
	})
	return !slices.ContainsFunc(log.expected, func(e expectation) bool {
		return copies > countFunc(log.attempts, func(a attempt) bool {
			return a.Output == e.Output && a.Process == p && a.Receive == delivery.Receive && a.committed()
		})
	})
}

func countFunc[T any](items []T, match func(T) bool) (n int) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}
