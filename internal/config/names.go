package config

import (
	"fmt"
	"strconv"

	"source-sqs/internal/schema"
	"source-sqs/internal/sqs/sqsmodel"
)

// checkNames reports each name that is not valid, or that would stand for two queues.
func (f File) checkNames(report func(field, text string)) {
	ownNames, taken := map[string]int{}, map[string]int{} // the number of a binding that has each
	for i, b := range f.Bindings {
		ownNames[sqsmodel.QueueName(b.QueueURL)] = i + 1
	}
	for i, b := range f.Bindings {
		problem := func(field, format string, args ...any) {
			report(schema.Nested("bindings", strconv.Itoa(i), field), fmt.Sprintf(format, args...))
		}
		switch name := b.QueueName(); {
		case b.Name != "" && b.QueuePrefix != "":
			problem("name", "stands for one queue, and queuePrefix for many: remove it, or give that queue a binding with its queueUrl")
		case b.Name != "" && !sqsmodel.ValidName(b.Name):
			problem("name", "goes into paths and the names of tables, so it must be one that a queue could have: %s", sqsmodel.NameRule)
		case sqsmodel.CheckQueue(b.QueueURL) != nil: // a prefix, or reported elsewhere
		case name != sqsmodel.QueueName(b.QueueURL) && ownNames[name] > 0:
			problem("name", "is the name of the queue of binding %d: choose another", ownNames[name])
		case taken[name] > 0 && b.Name != "":
			problem("name", "also stands for the queue of binding %d: choose another", taken[name])
		case taken[name] == 0:
			taken[name] = i + 1
		case sqsmodel.QueueName(f.Bindings[taken[name]-1].QueueURL) == name: // otherwise that binding's name was reported
			problem("queueUrl", "has the same name as the queue of binding %d, %s, so their IDs, paths and metrics would mix: "+
				"give each binding a different name in the --config file, such as name: eu-%[2]s, or remove one if they are the same queue", taken[name], name)
		}
	}
}
