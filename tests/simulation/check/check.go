package check

import (
	"fmt"
	"slices"
	"time"
)

// A Violation is a broken promise.
type Violation struct {
	Promise  string
	Detail   string
	Messages []int // those concerned
}

// A Verdict is what the checker made of a history.
type Verdict struct {
	Violations []Violation
	Notes      map[string]int // how often it met each thing that is allowed but worth knowing of
}

type judge struct {
	*History
	Verdict
	lives []life // by message
}

// A life is the part of a history that concerns one message.
type life struct {
	events   []Event
	calls    []Call
	attempts []attempt
}

// An attempt is a document with its write.
type attempt struct {
	Document
	*Write
}

// Judge holds the history to every promise.
func Judge(h *History) Verdict {
	j := judge{History: h, Verdict: Verdict{Notes: map[string]int{}}, lives: h.lives()}
	for m := range h.Messages {
		j.durability(m)
		j.fidelity(m)
		j.deadLetters(m)
		j.duplicates(m)
		j.thrift(m)
		j.backpressure(m)
	}
	j.order()
	for p := range h.Processes {
		j.memory(p)
		j.ending(p)
		j.release(p)
	}
	if owed := h.Owed(); len(owed) > 0 {
		j.broke("drained", owed[:1], "%d messages are still in SQS long after the last fault", len(owed))
	}
	if h.Leak != "" {
		j.broke("goroutines", nil, "%s", h.Leak)
	}
	return j.Verdict
}

func (j *judge) broke(promise string, messages []int, format string, args ...any) {
	j.Violations = append(j.Violations, Violation{promise, fmt.Sprintf(format, args...), messages})
}

func (h *History) lives() []life {
	lives := make([]life, len(h.Messages))
	for _, e := range h.Events {
		lives[e.Message].events = append(lives[e.Message].events, e)
	}
	for _, c := range h.Calls {
		for _, m := range c.Messages {
			lives[m].calls = append(lives[m].calls, c)
		}
	}
	for i := range h.Writes {
		for _, d := range h.Writes[i].Documents {
			lives[d.Message].attempts = append(lives[d.Message].attempts, attempt{d, &h.Writes[i]})
		}
	}
	return lives
}

func (l life) durableBy(at time.Duration) bool {
	return slices.ContainsFunc(l.attempts, func(a attempt) bool { return a.durable() && a.To <= at })
}

func (l life) metBy(kind Kind, at time.Duration) bool {
	return slices.ContainsFunc(l.events, func(e Event) bool { return e.Kind == kind && e.At <= at })
}

// durability: a message is deleted only once its document or its dead letter is stored.
func (j *judge) durability(m int) {
	for _, e := range j.lives[m].events {
		if e.Kind == Deleted && j.Messages[m].Nature != Unwanted && !j.lives[m].durableBy(e.At) {
			j.broke("durability", []int{m}, "m%d was deleted at %v, when nothing of it was stored", m, e.At)
		}
		if e.Kind == Redriven && j.Messages[m].Nature == Sound {
			j.Notes["sound message moved by the queue's redrive policy"]++
		}
	}
}

// fidelity: what is written is what was sent and wanted, always under one key.
func (j *judge) fidelity(m int) {
	sent, attempts := j.Messages[m], j.lives[m].attempts
	for _, a := range attempts {
		switch {
		case sent.Nature == Foreign || sent.Nature == Unwanted:
			j.broke("fidelity", []int{m}, "m%d was written, though its routing key does not match", m)
		case a.Sum != sent.Sum:
			j.broke("fidelity", []int{m}, "m%d was written with other content at %v", m, a.To)
		case a.Key != attempts[0].Key:
			j.broke("fidelity", []int{m}, "m%d was written as %q and as %q", m, attempts[0].Key, a.Key)
		}
	}
}

// deadLetters: a sound document becomes one only when that delivery has used up max_retries.
func (j *judge) deadLetters(m int) {
	if j.Messages[m].Nature != Sound {
		return
	}
	for _, letter := range j.lives[m].attempts {
		if !letter.DeadLetter || !letter.durable() {
			continue
		}
		failures := 0
		for _, a := range j.lives[m].attempts {
			sameDelivery := a.Process == letter.Process && a.Receive == letter.Receive
			if sameDelivery && !a.DeadLetter && a.To <= letter.From && (a.Outcome == Failed || a.Outcome == Ambiguous) {
				failures++
			}
		}
		if limit := j.Setup.MaxRetries; limit == nil || failures <= *limit {
			j.broke("dead letters", []int{m}, "m%d is sound, and became a dead letter after %d failed writes", m, failures)
		}
		j.Notes["sound document dead-lettered by max_retries"]++
	}
}

type groupID struct{ queue, name string }

func (m Message) group() groupID { return groupID{m.Queue, m.Group} }

// order: a FIFO message is first stored after all those before it in its group, unless they left it another way.
func (j *judge) order() {
	waiting := map[groupID][]int{}
	for m, sent := range j.Messages {
		if sent.Group != "" && sent.Nature != Unwanted {
			waiting[sent.group()] = append(waiting[sent.group()], m)
		}
	}
	for _, w := range j.Writes {
		for _, d := range w.Documents {
			group := j.Messages[d.Message].group()
			position := slices.Index(waiting[group], d.Message)
			if position < 0 || !d.durable() {
				continue
			}
			for _, earlier := range waiting[group][:position] {
				if !j.lives[earlier].metBy(Redriven, w.To) {
					j.broke("order", []int{earlier, d.Message}, "m%d was stored at %v, before m%d of its group", d.Message, w.To, earlier)
				}
			}
			waiting[group] = slices.Delete(waiting[group], position, position+1)
		}
	}
}

// Owed lists the messages that were in SQS at the end and should not have been. Those that may stay are
// foreign ones, poison where there is no dead-letter store, and whatever is behind them in a FIFO group.
// Once those fill the horizon, SQS no longer sees the rest of their queue.
func (h *History) Owed() (owed []int) {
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
		case sent.Nature == Foreign || sent.Nature == Poison && !h.Setup.DeadLetters:
			blocked[group] = sent.Group != ""
		default:
			owed = append(owed, m)
		}
	}
	return owed
}
