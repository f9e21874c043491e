package status

import (
	"fmt"
	"strings"

	"github.com/sirupsen/logrus"

	"source-sqs/capture"
	"source-sqs/internal/logging"
)

// Messages counts deliveries by what became of them. Received is the sum of the others.
type Messages struct {
	Received     int64 `json:"received"`
	Stored       int64 `json:"stored"`
	Duplicates   int64 `json:"duplicates"`
	DeadLettered int64 `json:"deadLettered"`
	Dropped      int64 `json:"dropped"`
	Returned     int64 `json:"returned"`
	Uncommitted  int64 `json:"uncommitted"`
}

func messagesOf(q *capture.QueueStats) Messages {
	return Messages{q.Received, q.Stored, q.Duplicates, q.DeadLettered, q.Dropped, q.Returned, q.Uncommitted}
}

// Messages returns the totals over all queues.
func (s Snapshot) Messages() (m Messages) {
	for i := range s.Queues {
		m.add(messagesOf(&s.Queues[i].QueueStats))
	}
	return m
}

func (m *Messages) add(more Messages) {
	m.Received += more.Received
	m.Stored += more.Stored
	m.Duplicates += more.Duplicates
	m.DeadLettered += more.DeadLettered
	m.Dropped += more.Dropped
	m.Returned += more.Returned
	m.Uncommitted += more.Uncommitted
}

// NotStored lists the other outcomes that have occurred, each after a comma, as in ", 2 duplicates, 1 dropped".
func (m Messages) NotStored() string {
	var text strings.Builder
	add := func(count int64, phrase string) {
		if count > 0 {
			text.WriteString(", " + phrase)
		}
	}
	add(m.Duplicates, logging.Count(m.Duplicates, "duplicate"))
	add(m.DeadLettered, fmt.Sprint(m.DeadLettered, " dead-lettered"))
	add(m.Dropped, fmt.Sprint(m.Dropped, " dropped"))
	add(m.Returned, fmt.Sprint(m.Returned, " returned"))
	return text.String()
}

// summarize returns the messages' part of a summary, which is empty if all were stored, and adds its figures to fields.
// oneEach says that each message is one document for one sink.
func (m Messages) summarize(fields logrus.Fields, oneEach bool) string {
	fields["received"], fields["stored"] = m.Received, m.Stored
	for name, count := range map[string]int64{
		"duplicates": m.Duplicates, "deadLettered": m.DeadLettered, "dropped": m.Dropped, "returned": m.Returned, "uncommitted": m.Uncommitted,
	} {
		if count > 0 {
			fields[name] = count
		}
	}
	switch {
	case m.Received == m.Stored:
		return ""
	case m.Received == m.Stored+m.DeadLettered && oneEach:
		return fmt.Sprintf("; %d of them dead-lettered", m.DeadLettered)
	}
	text := fmt.Sprintf("; of %d received, %d stored%s", m.Received, m.Stored, m.NotStored())
	if m.Uncommitted > 0 {
		text += fmt.Sprintf(", %d uncommitted", m.Uncommitted)
	}
	return text
}
