package pipeline

import (
	"slices"

	"source-sqs/internal/deadletter"
	"source-sqs/internal/sink/destinations"
)

// outputMatcher recognises the objects that the sinks of a queue, or the dead letters, write.
// A binding that followed the notifications of those would capture its own output for ever.
func (p *Pipeline) outputMatcher(targets []destinations.Target) func(queueName, bucket, key string) bool {
	return func(queueName, bucket, key string) bool {
		return deadletter.Holds(p.DLQ, bucket, key) || slices.ContainsFunc(targets, func(t destinations.Target) bool {
			return t.Writes(bucket, key) && t.Queues.Matches(queueName)
		})
	}
}
