package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"

	"source-sqs/internal/logging"
)

// Documents counts what the queues' messages became.
type Documents struct {
	Stored, Duplicates, Filtered, Rejected int64
	Objects, ObjectBytes                   int64
	NoDocuments                            map[string]int64 // messages, by reason

	HasDeleteWhen bool
	Deletes       int64
}

// Documents returns the totals over all queues.
func (s Snapshot) Documents() Documents {
	d := Documents{NoDocuments: map[string]int64{}}
	for i := range s.Queues {
		q := &s.Queues[i]
		d.Stored += q.Documents
		d.Duplicates += q.DocumentsDuplicate
		d.Filtered += q.DocumentsFiltered
		d.Rejected += q.DocumentsRejected
		d.HasDeleteWhen = d.HasDeleteWhen || q.Stages.HasDeleteWhen
		d.Deletes += q.Stages.Deletes
		d.Objects += q.Stages.Objects
		d.ObjectBytes += q.Stages.ObjectBytes
		for reason, messages := range q.Stages.NoDocuments {
			d.NoDocuments[reason] += messages
		}
	}
	return d
}

// String is as in "stored 90 documents; filtered out 7; rejected 3".
func (d Documents) String() string {
	text := "stored " + logging.Count(d.Stored, "document")
	if d.Duplicates > 0 {
		text += "; skipped " + logging.Count(d.Duplicates, "duplicate")
	}
	if d.Filtered > 0 {
		text += fmt.Sprint("; filtered out ", d.Filtered)
	}
	if d.Rejected > 0 {
		text += fmt.Sprint("; rejected ", d.Rejected)
	}
	return text
}

// summarize returns the documents' part of a summary, and adds its figures to fields.
func (d Documents) summarize(fields logrus.Fields) string {
	text := "; " + d.String()
	fields["documents"], fields["documentsFiltered"], fields["documentsRejected"] = d.Stored, d.Filtered, d.Rejected
	fields["documentsDuplicate"] = d.Duplicates
	if d.HasDeleteWhen {
		text += "; deleteWhen matched " + logging.Count(d.Deletes, "document")
		fields["documentsDeleting"] = d.Deletes
	}
	if d.Objects > 0 {
		text += "; read " + logging.Count(d.Objects, "object")
		fields["objects"], fields["objectBytes"] = d.Objects, d.ObjectBytes
	}
	var messages int64
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(d.NoDocuments)) {
		if reason != "filtered" { // those are counted above
			messages += d.NoDocuments[reason]
			reasons = append(reasons, fmt.Sprint(d.NoDocuments[reason], " ", reason))
		}
	}
	if messages > 0 {
		text += fmt.Sprintf("; %s gave no documents (%s)", logging.Count(messages, "message"), strings.Join(reasons, ", "))
	}
	if len(d.NoDocuments) > 0 {
		fields["noDocuments"] = d.NoDocuments
	}
	return text
}

func collectDocuments(s scrape, label string, q *Queue) {
	s.counter("documents_produced_total", "Documents that a sink stored, and none rejected.", q.Documents)
	s.counter("documents_duplicate_total", "Documents that their sinks had already.", q.DocumentsDuplicate)
	s.counter("documents_filtered_total", "Documents that a filter or a transform dropped.", q.DocumentsFiltered)
	s.counter("documents_rejected_total", "Documents that a stage rejected, or that a sink made dead letters.", q.DocumentsRejected)
	s.counter("objects_read_total", "S3 objects that were opened for event notifications.", q.Stages.Objects)
	s.counter("object_read_bytes_total", "Bytes read from those objects, before decompression.", q.Stages.ObjectBytes)

	// Each reason starts at zero, so that alerts on an increase have a starting point.
	reasons := map[string]int64{"filtered": 0, "empty": 0, "empty_object": 0, "own_output": 0, "folder": 0, "test_event": 0, "other_event": 0}
	maps.Copy(reasons, q.Stages.NoDocuments)
	for reason, messages := range reasons {
		s.with(namespace, prometheus.Labels{"queue": label, "reason": reason}).
			counter("messages_without_documents_total", "Messages that gave no documents.", messages)
	}
}
