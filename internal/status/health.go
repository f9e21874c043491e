package status

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

// A State says whether a capture, a queue or a sink needs an operator.
type State string

// Only a whole capture can be stopping. A queue is starting until the sinks are open.
const (
	Healthy  State = "healthy"
	Warning  State = "warning"
	Failing  State = "failing"
	Starting State = "starting"
	Stopping State = "stopping"
)

// Health is the state of a queue or a sink. A healthy sink may still have the error that it last recovered from.
type Health struct {
	State     State     `json:"state"`
	Problem   string    `json:"problem,omitempty"` // in a few words, to follow the name
	Error     string    `json:"error,omitempty"`
	ErrorTime time.Time `json:"errorTime,omitzero"`
	Fix       string    `json:"fix,omitempty"`
}

func (s Snapshot) queueHealth(q *Queue, trend Trend, rejecting bool) Health {
	sinks, waits := s.sinksOf(q), !s.Started || trend != Empty && trend != Stuck
	switch {
	case q.Failure != nil:
		return Health{State: Failing, Problem: "cannot be read", Error: q.Failure.Error(), Fix: "Correct the cause that the error names. The queue is retried until then."}
	case q.Outage != nil:
		return Health{State: Failing, Problem: "cannot be reached", Error: q.Outage.Error(), Fix: "Check the network and the endpoint. Calls are retried until SQS answers."}
	case q.Stages.Failing:
		return Health{State: Failing, Problem: "has a stage that rejects every document", Fix: "Run source-sqs peek --explain with the same configuration to see why."}
	case q.unanswered():
		return Health{State: Warning, Problem: "is getting no answer from SQS", Fix: "Check the network and the endpoint. Calls are retried until SQS answers."}
	case waits && slices.ContainsFunc(sinks, func(sink SinkState) bool { return sink.Failing }):
		return Health{State: Warning, Problem: "is waiting for a sink that is failing", Fix: "Fix that sink."}
	case waits && slices.ContainsFunc(sinks, func(sink SinkState) bool { return sink.Hanging > 0 }):
		return Health{State: Warning, Problem: "is waiting for a sink that is not answering", Fix: "Fix that sink."}
	case waits && s.DeadLetterCondition.Failing && (!s.Started || trend == NotFalling):
		return Health{State: Warning, Problem: "is waiting for the dead-letter store", Fix: "Fix the dead-letter store."}
	case !s.Started:
		return Health{State: Starting}
	case q.BlockedGroups > 0:
		return Health{
			State: Warning, Problem: "has " + countOf(int64(q.BlockedGroups), "blocked FIFO group"),
			Fix: "A message that was rejected, or that no routing key matches, holds back its group. Fix the cause, or add --dlq to set rejected ones aside.",
		}
	case trend == FallingBehind:
		return Health{State: Warning, Problem: "is falling behind", Fix: "Messages arrive faster than they are stored. Check how fast the sinks are, or run more replicas."}
	case q.Rejected > 0:
		return Health{State: Warning, Problem: "still has " + countOf(int64(q.Rejected), "rejected message"), Fix: s.queueRejectionFix(q)}
	case rejecting:
		return Health{State: Warning, Problem: "had rejections in the last minute", Fix: s.queueRejectionFix(q)}
	}
	return Health{State: Healthy}
}

func (s Snapshot) queueRejectionFix(q *Queue) string {
	if q.Stages.Unmasked > 0 && q.Stages.Unmasked >= q.DocumentsRejected {
		return "A message that fails before it is masked stays in its queue. Fix the cause, or give the queue a redrive policy."
	}
	return s.rejectionFix()
}

func hangingHealth(length time.Duration) Health {
	return Health{
		State: Warning, Problem: "has not answered for " + Seconds(length.Seconds()),
		Fix: "Check that it is running and not overloaded. Messages wait until it answers.",
	}
}

func deadLetterHealth(c sink.Condition) Health {
	switch {
	case c.Failing && c.Latest != nil:
		return Health{
			State: Failing, Problem: "is failing", Error: c.Latest.Err.Error(), ErrorTime: c.Latest.At.UTC(),
			Fix: "Correct the cause that the error names. Rejected messages are held until then, and others may wait behind them.",
		}
	case c.Hanging > 0:
		return hangingHealth(c.Hanging)
	}
	return Health{State: Healthy}
}

func (s Snapshot) sinkHealth(state SinkState) Health {
	if state.Hanging > 0 && !state.Failing {
		return hangingHealth(state.Hanging)
	}
	h := Health{State: Healthy}
	if state.Failing {
		h.State, h.Problem = Failing, "is failing"
	}
	if state.Latest == nil {
		if state.Failing {
			h.Error = "Its filter or transform fails on every document, or no sink takes the documents"
			h.Fix = "Run source-sqs peek --explain with the same configuration to see why."
		}
		return h
	}
	h.Error, h.ErrorTime = state.Latest.Err.Error(), state.Latest.At.UTC()
	switch _, rejected := errors.AsType[*reject.Error](state.Latest.Err); {
	case rejected:
		h.Fix = s.rejectionFix()
	case !state.Failing:
		h.Fix = "Nothing to do: the sink has recovered."
	case sink.IsPermanent(state.Latest.Err):
		h.Fix = "Correct the cause that the error names. Messages wait in their queues until then."
	default:
		h.Fix = "Check that the sink is running and reachable. Writes are retried until it recovers, and messages wait in their queues."
	}
	return h
}

func (s Snapshot) rejectionFix() string {
	if c := s.DeadLetterCondition; c.Failing || c.Hanging > 0 {
		return "Fix the dead-letter store first: rejected documents cannot be written to it, so their messages are held."
	}
	if s.DeadLetterStore == "" {
		return "Rejected messages stay in their queue. Fix the cause, or add --dlq to set them aside."
	}
	return "Read the rejected documents with source-sqs dlq show, fix the cause, and then run source-sqs dlq replay."
}

// assess returns the overall state, and a sentence about the worst problem. A sink is
// named before a queue, since a sink that is down also makes its queues fall behind.
func (r *Report) assess(s Snapshot, total outlook) (State, string) {
	problems := map[State][]string{}
	for _, sink := range r.Sinks {
		problems[sink.State] = append(problems[sink.State], "The sink "+sink.Name+" "+sink.Problem)
	}
	if d := r.DeadLetters; d != nil {
		problems[d.State] = append(problems[d.State], "The dead-letter store "+d.Problem)
	}
	for _, q := range r.Queues {
		problems[q.State] = append(problems[q.State], "The queue "+q.Name+" "+q.Problem)
	}
	for _, p := range r.Prefixes {
		problems[p.State] = append(problems[p.State], "The prefix "+p.Prefix+" "+p.Problem)
	}
	state := Warning
	if len(problems[Failing]) > 0 {
		state = Failing
	}
	switch worst := problems[state]; {
	case s.Stopping:
		return Stopping, fmt.Sprintf("The capture is stopping, with %s in flight.", countOf(r.Totals.InFlight, "message"))
	case len(worst) == 1:
		return state, worst[0] + "." + r.estimate(total)
	case len(worst) > 1:
		return state, fmt.Sprintf("%s, with %s.", worst[0], countOf(int64(len(worst)-1), "other problem")) + r.estimate(total)
	case !s.Started:
		return Starting, "The capture is checking its queues and sinks."
	case r.Totals.BacklogState != Known && total.waiting == 0:
		return Healthy, "The backlog is not known yet."
	case r.Totals.Rate == 0 && total.waiting == 0:
		return Healthy, "No messages are waiting."
	}
	return Healthy, fmt.Sprintf("Capturing messages at %s a second, with %s waiting.", Number(r.Totals.Rate), Number(total.waiting)) + r.estimate(total)
}

// estimate is a sentence to follow another, with the time to drain and the queues that it leaves out. It may be empty.
func (r *Report) estimate(total outlook) string {
	if total.trend == NotFalling {
		return " The backlog is not falling."
	} else if total.trend != Draining {
		return ""
	}
	text := " The backlog drains in " + Seconds(total.seconds)
	if len(r.Exceptions) > 0 {
		text += ", except for " + r.Exceptions[0]
	}
	if len(r.Exceptions) > 1 {
		text += " and " + countOf(int64(len(r.Exceptions)-1), "other queue")
	}
	return text + "."
}
