package sink

import (
	"time"

	"source-sqs/capture"
	"source-sqs/internal/sqs/sqswire"
)

// backloggedGroups counts the FIFO groups of one receive that seem to have more messages waiting in the queue: those
// that filled the receive, and those with a message sent before the cutoff. The second sign covers receives
// that SQS or a filter left short.
func backloggedGroups(items []capture.Item, cutoff time.Time) (count int) {
	type tally struct {
		messages int
		lastID   string // the parts of a message are consecutive, and count once
		late     bool
	}
	groups := make(map[string]tally)
	for i := range items {
		message, group := items[i].Message, groups[items[i].Group]
		if message.ID != group.lastID {
			group.messages++
			group.lastID = message.ID
		}
		group.late = group.late || !message.SentAt.IsZero() && message.SentAt.Before(cutoff)
		groups[items[i].Group] = group
	}
	for _, group := range groups {
		if group.late || group.messages >= sqswire.MaxBatch {
			count++
		}
	}
	return count
}
