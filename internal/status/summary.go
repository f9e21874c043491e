package status

import (
	"fmt"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsmodel"
)

// LogSummary logs the line that ends a capture.
func (s Snapshot) LogSummary(log *logrus.Logger, elapsed time.Duration) {
	var committed, deleted, declined, mismatched, left, blocked, abandoned int64
	var fifoDeclined bool
	for _, q := range s.Queues {
		committed += q.Committed
		deleted += q.Deleted
		declined += q.Declined
		mismatched += q.Mismatched
		left += q.Left
		abandoned += q.DeletesAbandoned
		fifoDeclined = fifoDeclined || q.Declined > 0 && sqsmodel.IsFIFO(q.URL)
		blocked += int64(q.BlockedGroups)
	}
	documents := s.Documents()
	effect := "stays in its queue"
	if fifoDeclined {
		effect += ", and blocks its FIFO group"
	}
	unmasked := s.unmasked()
	if unmasked > 0 {
		log.Warnf("A message that fails before it is masked %s, since a dead letter would show what the mask hides: "+
			"fix the cause, or give the queue a redrive policy", effect)
	}
	if declined > 0 && s.DeadLetters == nil && max(declined, documents.Rejected) > unmasked {
		if s.HasStages && documents.Rejected > unmasked {
			log.Warnf("A message with a rejected part %s: fix the cause, or add --dlq to set the part aside", effect)
		} else {
			log.Warnf("What the sink rejects %s: fix the sink, or add --dlq to set it aside", effect)
		}
	}
	line := fmt.Sprintf("Captured %s and deleted %d in %s", logging.Count(committed, "message"), deleted, Rounded(elapsed))
	fields := logrus.Fields{"captured": committed, "deleted": deleted, "seconds": elapsed.Seconds()}
	if s.HasStages {
		line += documents.summarize(fields)
	}
	oneEach := !s.HasStages && len(s.Sinks) <= 1
	if letters := s.DeadLetters; letters != nil && letters.RecordsSuccess > 0 {
		if fields["deadLetters"] = letters.RecordsSuccess; !oneEach {
			line += "; wrote " + logging.Count(letters.RecordsSuccess, "dead letter")
		}
	}
	line += s.Messages().summarize(fields, oneEach)
	if len(s.Sinks) > 1 {
		stored, skipped := map[string]int64{}, map[string]int64{}
		var counts []string
		for _, sink := range s.Sinks {
			stored[sink.Name] = sink.Stored
			count := fmt.Sprintf("%d in sink %q", sink.Stored, sink.Name)
			if sink.Skipped > 0 {
				count += " (which skipped " + logging.Count(sink.Skipped, "duplicate") + ")"
				skipped[sink.Name], fields["duplicatesBySink"] = sink.Skipped, skipped
			}
			counts = append(counts, count)
		}
		line += "; documents: " + strings.Join(counts, ", ")
		fields["documentsBySink"] = stored
	}
	if failing := s.failingQueues(); len(failing) > 0 {
		line += fmt.Sprintf("; %s failing (%s)", logging.Count(int64(len(failing)), "queue"), strings.Join(failing, ", "))
		fields["failingQueues"] = failing
	}
	if mismatched > 0 {
		line += "; no routing key matched " + logging.Count(mismatched, "time")
		fields["mismatched"] = mismatched
	}
	if blocked > 0 {
		line += "; " + logging.Count(blocked, "FIFO group") + " blocked"
		fields["blockedGroups"] = blocked
	}
	if abandoned > 0 {
		line += "; gave up on " + logging.Count(abandoned, "delete")
		fields["deletesAbandoned"] = abandoned
	}
	switch {
	case left > 0:
		line += fmt.Sprintf("; %d left in the queue", left)
		fields["left"] = left
	case declined > 0 && !s.Drain: // only a drain tells one declined message from another
		line += "; a message was left in the queue " + logging.Count(declined, "time")
		fields["declined"] = declined
	}
	if wait := s.Wait; wait.Count > 0 {
		line += fmt.Sprintf("; wait in queue p50 %s, p99 %s", Rounded(wait.P50), Rounded(wait.P99))
		fields["waitP50Seconds"], fields["waitP99Seconds"] = wait.P50.Seconds(), wait.P99.Seconds()
	}
	if dropped := s.CheckpointsDropped; dropped > 0 {
		line += "; " + logging.Count(dropped, "Data Streams checkpoint") + " dropped"
		fields["checkpointsDropped"] = dropped
	}
	logging.WithJSONFields(log, fields).Info(line)
}

// unmasked counts the rejections that no dead-letter store can take.
func (s Snapshot) unmasked() (count int64) {
	for i := range s.Queues {
		count += s.Queues[i].Stages.Unmasked
	}
	return count
}

// Rounded drops the digits of a duration that a reader does not need.
func Rounded(d time.Duration) time.Duration {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond)
	case d < time.Minute:
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}
