package send

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Report says what became of each line. Every message is in one of SentLines, NotSentLines and UnknownLines.
type Report struct {
	Sent      int    `json:"sent"`
	MessageID string `json:"messageId,omitempty"` // if exactly one was sent

	SentLines    Ranges `json:"sentLines,omitempty"`
	NotSentLines Ranges `json:"notSentLines,omitempty"`
	// UnknownLines may be in the queue: a call that held them got no clear answer.
	UnknownLines Ranges `json:"unknownLines,omitempty"`
	// RepeatedLines were sent after such a call, to a standard queue, which may have them twice.
	RepeatedLines Ranges `json:"repeatedLines,omitempty"`

	// SentThrough is the key up to which every object of a [Backfill] has been announced. It is empty if the first has not.
	SentThrough string `json:"-"`
}

// NothingSent is the report of a run that failed before it began.
func NothingSent() Report { return Report{NotSentLines: Ranges{{first: 1}}} }

// A span is the lines of consecutive messages, with the blank lines between them.
type span struct {
	after       int // the line of the message before
	first, last int // last is 0 for the end of the input, wherever that is
}

func (s span) String() string {
	switch s.last {
	case 0:
		return fmt.Sprint(s.first, "-end")
	case s.first:
		return fmt.Sprint(s.first)
	}
	return fmt.Sprint(s.first, "-", s.last)
}

func (s span) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		First int `json:"first"`
		Last  int `json:"last,omitempty"`
	}{s.first, s.last})
}

// Ranges are line numbers, in order.
type Ranges []span

func (r Ranges) String() string {
	parts := make([]string, len(r))
	for i, s := range r {
		parts[i] = s.String()
	}
	return strings.Join(parts, ", ")
}

// with adds a span and joins it to its neighbours, so that only gaps take memory.
func (r Ranges) with(s span) Ranges {
	from, _ := slices.BinarySearchFunc(r, s, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	to := from
	if from > 0 && r[from-1].last == s.after {
		from--
		s.after, s.first = r[from].after, r[from].first
	}
	if to < len(r) && r[to].after == s.last {
		s.last = r[to].last
		to++
	}
	return slices.Replace(r, from, to, s)
}
