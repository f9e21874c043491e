package check

import (
	"fmt"
	"slices"
	"time"
)

// A Violation is a guarantee that did not hold.
type Violation struct {
	Guarantee string
	Detail    string
	Messages  []int // those concerned
}

// A Result is the outcome of checking a history.
type Result struct {
	Violations []Violation
	Notes      map[string]int // how often it met each thing that is allowed but worth knowing of
}

type checker struct {
	*History
	Result
	logs []messageLog // by message
}

// A messageLog is the part of a history that concerns one message.
type messageLog struct {
	events   []Event
	calls    []Call
	attempts []attempt
}

// An attempt is a document with its write.
type attempt struct {
	Document
	*Write
}

// Verify checks the history against every guarantee.
func Verify(h *History) Result {
	ck := checker{History: h, Result: Result{Notes: map[string]int{}}, logs: h.logs()}
	for m := range h.Messages {
		ck.durability(m)
		ck.fidelity(m)
		ck.deadLetters(m)
		ck.duplicates(m)
		ck.redelivery(m)
		ck.backpressure(m)
	}
	ck.order()
	for p := range h.Processes {
		ck.memory(p)
		ck.ending(p)
		ck.release(p)
	}
	if undrained := h.Undrained(); len(undrained) > 0 {
		ck.report("drained", undrained[:1], "%d messages are still in SQS long after the last fault", len(undrained))
	}
	if h.Leak != "" {
		ck.report("goroutines", nil, "%s", h.Leak)
	}
	return ck.Result
}

func (ck *checker) report(guarantee string, messages []int, format string, args ...any) {
	ck.Violations = append(ck.Violations, Violation{guarantee, fmt.Sprintf(format, args...), messages})
}

func (h *History) logs() []messageLog {
	logs := make([]messageLog, len(h.Messages))
	for _, e := range h.Events {
		logs[e.Message].events = append(logs[e.Message].events, e)
	}
	for _, c := range h.Calls {
		for _, m := range c.Messages {
			logs[m].calls = append(logs[m].calls, c)
		}
	}
	for i := range h.Writes {
		for _, d := range h.Writes[i].Documents {
			logs[d.Message].attempts = append(logs[d.Message].attempts, attempt{d, &h.Writes[i]})
		}
	}
	return logs
}

func (l messageLog) durableBy(at time.Duration) bool {
	return slices.ContainsFunc(l.attempts, func(a attempt) bool { return a.durable() && a.To <= at })
}

func (l messageLog) metBy(kind Kind, at time.Duration) bool {
	return slices.ContainsFunc(l.events, func(e Event) bool { return e.Kind == kind && e.At <= at })
}

// durability: a message is deleted only once its document or its dead letter is stored.
func (ck *checker) durability(m int) {
	for _, e := range ck.logs[m].events {
		if e.Kind == Deleted && ck.Messages[m].Category != Unwanted && !ck.logs[m].durableBy(e.At) {
			ck.report("durability", []int{m}, "m%d was deleted at %v, when nothing of it was stored", m, e.At)
		}
		if e.Kind == Redriven && ck.Messages[m].Category == Valid {
			ck.Notes["valid message moved by the queue's redrive policy"]++
		}
	}
}

// fidelity: what is written is what was sent and wanted, always under one key.
func (ck *checker) fidelity(m int) {
	sent, attempts := ck.Messages[m], ck.logs[m].attempts
	for _, a := range attempts {
		switch {
		case sent.Category == Foreign || sent.Category == Unwanted:
			ck.report("fidelity", []int{m}, "m%d was written, though its routing key does not match", m)
		case a.Sum != sent.Sum:
			ck.report("fidelity", []int{m}, "m%d was written with other content at %v", m, a.To)
		case a.Key != attempts[0].Key:
			ck.report("fidelity", []int{m}, "m%d was written as %q and as %q", m, attempts[0].Key, a.Key)
		}
	}
}

// deadLetters: a valid document becomes one only when that delivery has used up max_retries.
func (ck *checker) deadLetters(m int) {
	if ck.Messages[m].Category != Valid {
		return
	}
	for _, letter := range ck.logs[m].attempts {
		if !letter.DeadLetter || !letter.durable() {
			continue
		}
		failures := 0
		for _, a := range ck.logs[m].attempts {
			sameDelivery := a.Process == letter.Process && a.Receive == letter.Receive
			if sameDelivery && !a.DeadLetter && a.To <= letter.From && (a.Outcome == Failed || a.Outcome == Ambiguous) {
				failures++
			}
		}
		if limit := ck.Setup.MaxRetries; limit == nil || failures <= *limit {
			ck.report("dead letters", []int{m}, "m%d is valid, and became a dead letter after %d failed writes", m, failures)
		}
		ck.Notes["valid document dead-lettered by max_retries"]++
	}
}

type groupID struct{ queue, name string }

func (m Message) group() groupID { return groupID{m.Queue, m.Group} }

// order: a FIFO message is first stored after all those before it in its group, unless they left it another way.
func (ck *checker) order() {
	waiting := map[groupID][]int{}
	for m, sent := range ck.Messages {
		if sent.Group != "" && sent.Category != Unwanted {
			waiting[sent.group()] = append(waiting[sent.group()], m)
		}
	}
	for _, w := range ck.Writes {
		for _, d := range w.Documents {
			group := ck.Messages[d.Message].group()
			position := slices.Index(waiting[group], d.Message)
			if position < 0 || !d.durable() {
				continue
			}
			for _, earlier := range waiting[group][:position] {
				if !ck.logs[earlier].metBy(Redriven, w.To) {
					ck.report("order", []int{earlier, d.Message}, "m%d was stored at %v, before m%d of its group", d.Message, w.To, earlier)
				}
			}
			waiting[group] = slices.Delete(waiting[group], position, position+1)
		}
	}
}

// Undrained lists the messages that were in SQS at the end and should not have been. Those that may stay are
// foreign ones, poison where there is no dead-letter store, and whatever is behind them in a FIFO group.
// Once those fill the horizon, SQS no longer sees the rest of their queue.
func (h *History) Undrained() (undrained []int) {
	copies := make([]int, len(h.Messages))
	for _, e := range h.Events {
		if h.Ended != 0 && e.At > h.Ended {
			continue
		}
		switch e.Kind {
		case Sent, Copied:
			copies[e.Message]++
		case Deleted, Redriven:
			copies[e.Message]--
		}
	}
	blocked, ahead := map[groupID]bool{}, map[string]int{}
	for m, sent := range h.Messages {
		if copies[m] > 0 && sent.Group != "" {
			ahead[sent.Queue]++
		}
		switch group := sent.group(); {
		case copies[m] == 0 || blocked[group] || h.Setup.Horizon > 0 && ahead[sent.Queue] > h.Setup.Horizon:
		case sent.Category == Foreign || sent.Category == Poison && !h.Setup.DeadLetters:
			blocked[group] = sent.Group != ""
		default:
			undrained = append(undrained, m)
		}
	}
	return undrained
}
