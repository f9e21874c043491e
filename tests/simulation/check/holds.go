package check

import "slices"

// A hold is a delivery that ended without a delete: its visibility timeout expired, or it was released.
type hold struct {
	term     Span // the last visibility window
	receive  Call // that began the hold
	count    int
	released bool
}

func (ck *checker) holds(m int) (ended []hold) {
	current := map[bool]hold{} // of the message and of its duplicate
	for _, e := range ck.logs[m].events {
		h := current[e.Duplicate]
		switch e.Kind {
		case Delivered:
			h = hold{term: Span{From: e.At}, receive: ck.Calls[e.Call], count: e.Receive}
		case Extended:
			h.term.From = e.At
		case Lapsed, Released:
			h.term.To, h.released = e.At, e.Kind == Released
			ended = append(ended, h)
		}
		current[e.Duplicate] = h
	}
	return ended
}

func (ck *checker) expiries(m int) []hold {
	return slices.DeleteFunc(ck.holds(m), func(h hold) bool { return h.released })
}

// covers reports whether the hold is that of the attempt's delivery, or of a later one that took its place.
func (h hold) covers(a attempt) bool {
	return h.receive.Process == a.Process && h.receive.Read != 0 && h.count >= a.Receive
}

func (h hold) span() Span { return Span{h.receive.From, h.term.To} }

// removals returns the times in which a process was removing a message's queue, of those that overlap a span.
func (ck *checker) removals(p, m int, during Span) (spans []Span) {
	for _, r := range ck.Removals {
		if r.Process == p && r.Queue == ck.Messages[m].Queue && r.Overlaps(during) {
			spans = append(spans, r.Span)
		}
	}
	return spans
}

func (ck *checker) removing(p, m int, during Span) bool { return len(ck.removals(p, m, during)) > 0 }
