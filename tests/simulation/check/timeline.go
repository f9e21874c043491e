package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// storyEnds is how many lines a long story keeps at each end. Its middle repeats itself.
const storyEnds = 75

// Timeline tells, in order of time, what the processes went through and all that happened to the given messages.
func (h *History) Timeline(messages []int) string {
	type line struct {
		at   time.Duration
		text string
	}
	var lines []line
	say := func(at time.Duration, format string, args ...any) {
		if at != 0 {
			lines = append(lines, line{at, fmt.Sprintf(format, args...)})
		}
	}
	for p, process := range h.Processes {
		say(process.Started, "p%d starts", p)
		say(process.Crashed, "p%d crashes", p)
		say(process.Signalled, "p%d is told to stop", p)
		say(process.Exited, "p%d exits %.100s", p, process.Error)
	}
	for _, o := range h.Outages {
		if p := h.Processes[o.Process]; o.Overlaps(Span{p.Started, max(p.Crashed, p.Exited)}) {
			say(max(o.From, p.Started), "p%d has an outage of SQS until %.3f", o.Process, o.To.Seconds())
		}
	}
	for _, r := range h.Removals {
		say(r.From, "p%d removes %s, until %.3f", r.Process, r.Queue, r.To.Seconds())
	}
	logs := h.logs()
	for _, m := range messages {
		for _, e := range logs[m].events {
			say(e.At, "m%d %s", m, h.describe(e))
		}
		for _, c := range logs[m].calls {
			say(c.From, "m%d is in p%d's %s until %.3f %s", m, c.Process, c.Action, c.To.Seconds(), c.Fault)
		}
		for _, a := range logs[m].attempts {
			what := "document"
			if a.DeadLetter {
				what = "dead letter"
			}
			say(a.To, "m%d %v, %s of receive %d, written by p%d since %.3f: %s", m, a.Output, what, a.Receive, a.Process, a.From.Seconds(), a.Outcome)
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.at, b.at) })

	if cut := len(lines) - 2*storyEnds; cut > 0 {
		gap := line{lines[storyEnds].at, fmt.Sprintf("(%d lines are left out)", cut)}
		lines = slices.Replace(lines, storyEnds, storyEnds+cut, gap)
	}

	var story strings.Builder
	for _, l := range lines {
		fmt.Fprintf(&story, "%9.3f %s\n", l.at.Seconds(), l.text)
	}
	return story.String()
}

func (h *History) describe(e Event) string {
	text := string(e.Kind)
	if e.Duplicate {
		text += " (the second copy)"
	}
	switch e.Kind {
	case Sent:
		return fmt.Sprintf("%s %+v", text, h.Messages[e.Message])
	case Delivered:
		c := h.Calls[e.Call]
		return fmt.Sprintf("%s to p%d, receive %d, read at %.3f %s", text, c.Process, e.Receive, c.Read.Seconds(), c.Fault)
	}
	return text
}
