package postgres

import "source-sqs/spec"

// A use is what the bindings are known to write to a table.
type use struct{ keys, deletes bool }

// usesOf returns the tables that are known at start. Those of a prefix's queues are not.
func usesOf(table name, sources []spec.Binding) map[name]use {
	uses := map[name]use{}
	if !table.needsQueue() {
		uses[table] = use{}
	}
	for _, source := range sources {
		if source.QueueURL == "" && table.needsQueue() {
			continue
		}
		n := table.forQueue(source.QueueName())
		uses[n] = use{keys: uses[n].keys || source.Key != "", deletes: uses[n].deletes || source.DeleteWhen != ""}
	}
	return uses
}
