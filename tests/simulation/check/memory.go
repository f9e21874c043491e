package check

import (
	"cmp"
	"slices"
	"time"
)

// receiveSize is the most messages that one receive brings.
const receiveSize = 10

// A possession is a time for which a process must have had a message: it had read it, and used it later.
type possession struct {
	Span
	weight int
}

// memory: a process holds no more than its limits, and what one receive for each poller or load adds to them.
func (ck *checker) memory(p int) {
	var handles, contents []possession
	largest := 0
	for m, sent := range ck.Messages {
		largest = max(largest, sent.size())
		var counted time.Duration // a message that came twice is held once
		for _, e := range ck.logs[m].events {
			if e.Kind != Delivered || ck.Calls[e.Call].Process != p || ck.Calls[e.Call].Read == 0 {
				continue
			}
			receive := ck.Calls[e.Call]
			written, used := ck.lastUses(m, e)
			handles = append(handles, possession{Span{max(receive.Read, counted), used}, 1})
			counted = max(counted, used)
			if receive.Effect != Unsized && !sent.InObject { // an object is read some time after its message
				from := ck.inMemoryFrom(m, receive)
				for part, until := range written {
					contents = append(contents, possession{Span{from, until}, sent.Parts[part].Size})
				}
			}
		}
	}

	s := ck.Setup
	held, allowed := peak(handles), s.Pools*s.Held+receiveSize*s.Queues*(1+s.ExtraPollers)
	if held > allowed {
		ck.report("memory", nil, "p%d held %d messages at once, and may hold %d", p, held, allowed)
	} else if held >= s.Held {
		ck.Notes["process with a full window of messages"]++
	}
	if s.Flow {
		return // the runtime has the documents until it commits, and not the process
	}
	response := receiveSize * largest
	held, allowed = peak(contents), s.Pools*max(s.ResponseBytes, response)
	for _, sink := range s.Sinks {
		allowed += (sink.Writers + 1) * (sink.FlushBytes + response)
	}
	if held > allowed {
		ck.report("memory", nil, "p%d held %d bytes at once, and may hold %d", p, held, allowed)
	} else if held >= s.ResponseBytes {
		ck.Notes["process with more bytes than its budget for responses"]++
	}
}

// inMemoryFrom is when a process read a message or, if it went straight to disk, when it read it back.
func (ck *checker) inMemoryFrom(m int, receive Call) time.Duration {
	for _, s := range ck.Spoolings {
		if s.Process == receive.Process && s.From == receive.Read && slices.Contains(s.Messages, m) {
			ck.Notes["message spooled to disk"]++
			return s.To
		}
	}
	return receive.Read
}

// lastUses finds when the process that took a delivery last wrote each part to a sink,
// and when it last wrote or deleted any of the message. Each may be zero.
func (ck *checker) lastUses(m int, delivery Event) (written []time.Duration, used time.Duration) {
	p := ck.Calls[delivery.Call].Process
	var others []Event // that a document of this delivery could be mistaken for
	for _, e := range ck.logs[m].events {
		if e.Receive != delivery.Receive || e.Call < 0 || ck.Calls[e.Call].Process != p {
			continue
		}
		if e.Kind == Deleted && e.Duplicate == delivery.Duplicate {
			used = ck.Calls[e.Call].From
		} else if e.Kind == Delivered && e.At > delivery.At && ck.Calls[e.Call].Read != 0 {
			others = append(others, e)
		}
	}
	if len(others) > 0 {
		return nil, 0
	}
	written = make([]time.Duration, len(ck.Messages[m].Parts))
	for _, a := range ck.logs[m].attempts {
		if a.Process != p || a.Receive != delivery.Receive {
			continue
		}
		if a.Commit { // it needs no contents, and may take effect long after it was given up
			used = max(used, a.From)
			continue
		}
		used = max(used, a.To)
		// The dead letters of failed filters have buffers of their own, which no seed fills.
		if slices.ContainsFunc(ck.logs[m].expected, func(e expectation) bool { return e.Output == a.Output && e.verdict != Fail }) {
			written[a.Part] = max(written[a.Part], a.To)
		}
	}
	return written, used
}

// peak is the greatest weight that was possessed at once.
func peak(possessions []possession) (most int) {
	type step struct {
		at time.Duration
		by int
	}
	var steps []step
	for _, p := range possessions {
		if p.From < p.To {
			steps = append(steps, step{p.From, p.weight}, step{p.To, -p.weight})
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.by, b.by)) })
	sum := 0
	for _, s := range steps {
		sum += s.by
		most = max(most, sum)
	}
	return most
}
