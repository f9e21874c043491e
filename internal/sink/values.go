package sink

import (
	"strings"
	"time"

	"source-sqs/internal/object/template"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/table"
)

// QueueName stands for the queue in IDs, paths and tables. It is empty for another program's dead letter.
func (r *Record) QueueName() string { return sqsmodel.NameOr(r.Name, r.QueueURL) }

// Values returns what fills in a template. The time is the event time, which is the same on every delivery. Only
// another program's dead letter has none, and gets defaultTime. That must not change on a retry, as [Batch.Time] does not.
func (r *Record) Values(defaultTime time.Time) template.Values {
	if at := r.EventTime(); !at.IsZero() {
		defaultTime = at
	}
	return template.Values{Queue: r.QueueName(), Time: defaultTime, Document: r.Document}
}

// Row returns the record as a row of a table.
func (r *Record) Row() table.Row {
	return table.Row{ID: strings.ToValidUTF8(r.ID(), "\uFFFD"), Queue: r.QueueName(), Time: r.EventTime(), Document: r.Document, Deleted: r.Deleted}
}
