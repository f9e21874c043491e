package main

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// A result is what happened in a run.
type result struct {
	length   time.Duration
	sent     sent
	restarts restarts
	outages  int
	faults   atomic.Int64 // of single calls to SQS
	exports  int64        // of Data Streams
	tallies  []tally
	letters  letters
	leaks    leaks
	history  history
}

// check prints the totals, and returns an error for each thing that went wrong.
func (r *result) check(out io.Writer) error {
	received, skipped := r.history.after.values[receivedMetric], r.history.after.values[skippedMetric]
	text := fmt.Appendf(nil, "%s: %d notifications announced %d documents.\n", r.length, r.sent.notifications, r.sent.documents)
	text = fmt.Appendf(text, "%d kills, %d starts that failed, %d outages, %d faults of single SQS calls, %d Data Streams exports.\n",
		r.restarts.kills, r.restarts.failedStarts, r.outages, r.faults.Load(), r.exports)
	text = fmt.Appendf(text, "The measured replica received %.0f messages, and skipped %.0f documents that a sink already had.\n\n", received, skipped)
	text = append(text, "| Sink     |  Stored | Dead letters | Lost | Duplicates | Wrong hash |\n|---|--:|--:|--:|--:|--:|\n"...)
	var failures []error
	for _, t := range r.tallies {
		text = fmt.Appendf(text, "| %-8s | %7d | %12d | %4d | %10d | %10d |\n", t.sink, t.stored, t.deadLettered, len(t.lost), len(t.repeated), t.wrong)
		failures = append(failures, t.check())
	}
	_, err := fmt.Fprintf(out, "%s\n%d damaged rows. %d of %d files, objects and rows have a masked value.\n\n",
		text, len(r.sent.damaged), len(r.leaks.places), r.leaks.searched)
	failures = append(failures, err, r.letters.check(r.sent.damaged), r.leaks.check(), r.history.checkGrowth(out))

	// Without these, a run could pass and prove nothing.
	if r.restarts.kills == 0 {
		failures = append(failures, errors.New("no replica lived long enough to be killed"))
	}
	if skipped == 0 {
		failures = append(failures, errors.New("the measured replica skipped no duplicate, so dedupe was not tested"))
	}
	if r.exports == 0 {
		failures = append(failures, errors.New("the Datadog agent was sent nothing"))
	}
	return errors.Join(failures...)
}
