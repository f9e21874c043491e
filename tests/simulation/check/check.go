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
	expected []expectation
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
		for _, e := range ck.logs[m].expected {
			ck.deadLetters(m, e)
			ck.duplicates(m, e.Output)
			ck.dedupe(m, e.Output)
			ck.skips(m, e.Output)
		}
		ck.redelivery(m)
		ck.backpressure(m)
	}
	ck.distinctKeys()
	ck.commitsOnce()
	for sink := range h.Setup.Sinks {
		ck.order(sink)
	}
	for p := range h.Processes {
		ck.memory(p)
		ck.ending(p)
		ck.release(p)
		ck.rejectionLimit(p)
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
	for m, sent := range h.Messages {
		logs[m].expected = h.Setup.expectations(sent)
	}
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

// attemptsAt returns the attempts at one output, in order of ending.
func (l messageLog) attemptsAt(o Output) (attempts []attempt) {
	for _, a := range l.attempts {
		if a.Output == o {
			attempts = append(attempts, a)
		}
	}
	return attempts
}

func (l messageLog) metBy(kind Kind, at time.Duration) bool {
	return slices.ContainsFunc(l.events, func(e Event) bool { return e.Kind == kind && e.At <= at })
}
