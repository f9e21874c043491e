package status

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"source-sqs/internal/logging"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
)

// A State says whether a capture, a queue or a sink needs an operator.
type State string

// Only a whole capture can be starting or stopping.
const (
	Healthy  State = "healthy"
	Warning  State = "warning"
	Failing  State = "failing"
	Starting State = "starting"
	Stopping State = "stopping"
)

// behindAfter is how much work a growing backlog must be before its queue counts as falling behind.
const behindAfter = 30 * time.Second

// Health is the state of a queue or a sink. A healthy sink may still have the error that it last recovered from.
type Health struct {
	State     State     `json:"state"`
	Problem   string    `json:"problem,omitempty"` // in a few words, to follow the name
	Error     string    `json:"error,omitempty"`
	ErrorTime time.Time `json:"errorTime,omitzero"`
	Fix       string    `json:"fix,omitempty"`
}

type queueTrend struct{ growing, rejecting bool }

func (s Snapshot) queueHealth(q *Queue, figures Figures, trend queueTrend) Health {
	switch {
	case q.Failure != nil:
		return Health{State: Failing, Problem: "cannot be read", Error: q.Failure.Error(), Fix: "Correct the cause that the error names. The queue is retried until then."}
	case q.Outage != nil:
		return Health{State: Failing, Problem: "cannot be reached", Error: q.Outage.Error(), Fix: "Check the network and the endpoint. Calls are retried until SQS answers."}
	case q.Stages.Failing:
		return Health{State: Failing, Problem: "has a stage that rejects every document", Fix: "Run source-sqs peek --explain with the same configuration to see why."}
	case q.Held > 0 && slices.ContainsFunc(s.Sinks, func(sink SinkState) bool { return sink.Failing && stage.Takes(sink.Queues, q.Name) }):
		return Health{State: Warning, Problem: "is waiting for a sink that is failing", Fix: "Fix that sink."}
	case q.BlockedGroups > 0:
		return Health{
			State: Warning, Problem: "has " + logging.Count(int64(q.BlockedGroups), "blocked FIFO group"),
			Fix: "A message that was rejected, or that no routing key matches, holds back its group. Fix the cause, or add --dlq to set rejected ones aside.",
		}
	case trend.growing && float64(q.Backlog-int64(q.Unmatched)) > figures.Rate*behindAfter.Seconds() && figures.SecondsToDrain == nil:
		return Health{State: Warning, Problem: "is falling behind", Fix: "Messages arrive faster than they are stored. Check how fast the sinks are, or run more replicas."}
	case trend.rejecting && q.Stages.Unmasked > 0 && q.Stages.Unmasked >= q.DocumentsRejected:
		return Health{
			State: Warning, Problem: "had rejections in the last minute",
			Fix: "A message that fails before it is masked stays in its queue. Fix the cause, or give the queue a redrive policy.",
		}
	case trend.rejecting:
		return Health{State: Warning, Problem: "had rejections in the last minute", Fix: s.rejectionFix()}
	}
	return Health{State: Healthy}
}

func (s Snapshot) sinkHealth(state SinkState) Health {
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
	if s.DeadLetterQueue == "" {
		return "Rejected messages stay in their queue. Fix the cause, or add --dlq to set them aside."
	}
	return "Read the rejected documents with source-sqs dlq show, fix the cause, and then run source-sqs dlq replay."
}

// assess returns the overall state, and a sentence about the worst problem. A sink is
// named before a queue, since a sink that is down also makes its queues fall behind.
func (r *Report) assess(s Snapshot) (State, string) {
	problems := map[State][]string{}
	for _, sink := range r.Sinks {
		problems[sink.State] = append(problems[sink.State], "The sink "+sink.Name+" "+sink.Problem)
	}
	for _, q := range r.Queues {
		problems[q.State] = append(problems[q.State], "The queue "+q.Name+" "+q.Problem)
	}
	state := Warning
	if len(problems[Failing]) > 0 {
		state = Failing
	}
	switch worst := problems[state]; {
	case s.Stopping:
		return Stopping, fmt.Sprintf("The capture is stopping, with %s in flight.", logging.Count(r.Totals.InFlight, "message"))
	case len(worst) == 1:
		return state, worst[0] + "."
	case len(worst) > 1:
		return state, fmt.Sprintf("%s, with %s.", worst[0], logging.Count(int64(len(worst)-1), "other problem"))
	case !s.Started:
		return Starting, "The capture is checking its queues and sinks."
	case r.Totals.Rate == 0 && r.Totals.Backlog+r.Totals.InFlight == 0:
		return Healthy, "No messages are waiting."
	}
	return Healthy, fmt.Sprintf("Capturing messages at %g a second, with a backlog of %d.", r.Totals.Rate, r.Totals.Backlog)
}
