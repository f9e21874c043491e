package status

import (
	"cmp"
	"math"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"

	"source-sqs/dsm"
)

const namespace = "source_sqs_"

func buildInfo(version string) collector {
	return func(s scrape) {
		s.with(namespace, prometheus.Labels{"version": version, "goversion": runtime.Version()}).
			gauge("build_info", "Always 1. The labels say what was built, and with which Go.", 1)
	}
}

func collectSnapshot(s scrape, snapshot Snapshot, f forecast) {
	for i, label := range queueLabels(snapshot.Queues) {
		collectMessages(s.forQueue(label), &snapshot.Queues[i])
		collectDocuments(s.forQueue(label), label, &snapshot.Queues[i])
		collectOutlook(s.forQueue(label), &snapshot.Queues[i], f.queues[i])
		if snapshot.Started {
			collectPolling(s.forQueue(label), label, &snapshot.Queues[i])
		}
	}
	if snapshot.DeadLetters != nil {
		collectDeadLetters(s, snapshot.Pipeline, *snapshot.DeadLetters)
	}
	for _, sink := range snapshot.Sinks {
		collectSink(s, sink)
	}
	s = s.with(namespace, nil)
	if snapshot.DeadLetters != nil {
		s.flag("dead_letter_store_failing", "1 if the dead-letter store failed its latest check or write.", snapshot.DeadLetterCondition.Failing)
		s.flag("dead_letter_store_hanging", "1 while the dead-letter store has answered no write for unusually long.", snapshot.DeadLetterCondition.Hanging > 0)
	}
	s.gauge("prefixes_without_queues", "Prefixes that match no queue.", float64(len(snapshot.emptyPrefixes())))
	seconds := cmp.Or(f.total.secondsToDrain(), new(math.NaN()))
	s.gauge("time_to_drain_seconds", "Estimated time until all queues that are not stuck are empty. NaN unless they are draining or empty.", *seconds)
	s.flag("sink_failing", "1 if a sink or the dead-letter store failed its latest check or write, or a sink or a stage is rejecting every document.", snapshot.sinkFailing())
	s.counter("data_streams_checkpoints_dropped_total", "Data Streams checkpoints that were never exported.", snapshot.CheckpointsDropped)
}

// collectMessages reports what is known of a queue even before it is polled.
func collectMessages(s scrape, q *Queue) {
	s.counter("messages_received_total", "Deliveries from SQS, repeated ones included.", q.Received)
	s.counter("messages_redelivered_total", "Deliveries of a message that SQS had delivered before, to any consumer.", q.Redelivered)
	s.counter("messages_committed_total", "Messages whose document or dead letter is durable.", q.Committed)
	s.counter("messages_deleted_total", "Messages deleted from the queue.", q.Deleted)
	s.counter("messages_stored_total", "Deliveries with a document that was stored, and no dead letter.", q.Stored)
	s.counter("messages_duplicate_total", "Deliveries whose documents were all stored already.", q.Duplicates)
	s.counter("messages_dead_lettered_total", "Deliveries that gave at least one dead letter.", q.DeadLettered)
	s.counter("messages_dropped_total", "Deliveries that gave no document, or were deleted for their routing key.", q.Dropped)
	s.counter("messages_returned_total", "Deliveries that went back to the queue.", q.Returned)
	s.gauge("messages_uncommitted", "Deliveries that have none of those outcomes yet.", float64(q.Uncommitted))
	s.counter("messages_declined_total", "Deliveries that the sink did not take, and that stayed in the queue.", q.Declined)
	s.counter("messages_mismatched_total", "Deliveries whose routing key matched no pattern.", q.Mismatched)
	s.counter("deletes_abandoned_total", "Deletes of committed messages that SQS refused, so that the message is delivered again.", q.DeletesAbandoned)

	s.flag("queue_failing", "1 while the queue has a permanent error, such as being deleted or denied, and is being retried.", q.Failure != nil)
	s.gauge("messages_in_flight", "Messages received, and not yet deleted or sent back.", float64(q.Held))
	s.gauge("oldest_in_flight_age_seconds", "Time since the oldest message in flight was received, or 0 with none.", q.OldestHeld.Seconds())
	s.gauge("blocked_groups", "FIFO groups that wait behind a message that was rejected, or left for its routing key.", float64(q.BlockedGroups))
}

func collectOutlook(s scrape, q *Queue, o outlook) {
	if !q.Unread {
		s.gauge("backlog_messages", "Messages visible in the queue, as SQS last estimated.", float64(q.Backlog))
		s.gauge("waiting_messages", "Unstored messages: visible, delayed, or in flight in any replica.", float64(o.waiting))
	}
	s.gauge("stuck_messages", "Rejected messages that are still in the queue.", float64(q.Rejected))
	s.flag("queue_falling_behind", "1 while messages arrive faster than they are stored.", o.trend == FallingBehind)
	s.flag("queue_unreachable", "1 while calls to SQS are overdue, or keep failing with a transient error.", q.unanswered() || q.Outage != nil)
}

func collectPolling(s scrape, label string, q *Queue) {
	if !q.LastCommit.IsZero() {
		s.gauge("last_commit_timestamp_seconds", "Unix time of the latest commit.", float64(q.LastCommit.UnixMilli())/1000)
	}
	collectWait(s, q.Wait)

	for action, count := range q.Requests {
		s.with(namespace, prometheus.Labels{"queue": label, "action": action}).
			counter("requests_total", "Requests to SQS, failed ones included.", count)
	}
}

func collectWait(s scrape, wait dsm.Waits) {
	quantiles := map[float64]float64{0.5: math.NaN(), 0.99: math.NaN()} // how Prometheus says "none yet"
	if wait.Count > 0 {
		quantiles[0.5], quantiles[0.99] = wait.P50.Seconds(), wait.P99.Seconds()
	}
	s.summary("message_wait_seconds", "Time from a message being sent to its being received, since the capture started.", wait.Count, wait.SumSeconds, quantiles)
}

// queueLabels gives each queue its name, or its URL where two share a name.
func queueLabels(queues []Queue) []string {
	uses := map[string]int{}
	for i := range queues {
		uses[queues[i].Name]++
	}
	labels := make([]string, len(queues))
	for i := range queues {
		labels[i] = queues[i].Name
		if uses[labels[i]] > 1 {
			labels[i] = queues[i].URL
		}
	}
	return labels
}
