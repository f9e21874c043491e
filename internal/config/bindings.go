package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"source-sqs/internal/schema"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// checkBindings reports each binding that does not have exactly one valid queue or prefix, and the mistakes in its stages.
func (f File) checkBindings(report func(field, text string)) {
	f.checkNames(report)
	type placedPrefix struct{ prefix, region, role string }
	prefixes := map[placedPrefix]bool{}
	for i, b := range f.Bindings {
		field := func(name string) string { return schema.Nested("bindings", strconv.Itoa(i), name) }
		stage.Check(b, func(name, text string) { report(field(name), text) })
		checkPlace(b, func(name, text string) { report(field(name), text) })
		prefix := placedPrefix{b.QueuePrefix, cmp.Or(b.Region, f.Region), b.RoleARN}
		b.Mask.CheckKey(f.MaskKey, func(_, text string) { report(field("mask"), text) })
		switch {
		case b.QueueURL == "" && b.QueuePrefix == "":
			report(field("queueUrl"), "is required, or else a queuePrefix that is not empty")
		case b.QueuePrefix == "":
			if err := sqsmodel.CheckQueue(b.QueueURL); err != nil {
				report(field("queueUrl"), err.Error())
			}
		case b.QueueURL != "":
			report(field("queuePrefix"), "and queueUrl both say what to capture: keep one")
		case prefixes[prefix]:
			report(field("queuePrefix"), "is also in an earlier binding: keep one")
		default:
			prefixes[prefix] = true
			if err := sqsmodel.CheckPrefix(b.QueuePrefix); err != nil {
				report(field("queuePrefix"), err.Error())
			}
		}
	}
}

// PrefixBinding returns the binding with the longest prefix that a queue's name begins with.
func PrefixBinding(bindings []spec.Binding, name string) (longest spec.Binding, found bool) {
	for _, b := range bindings {
		if len(b.QueuePrefix) > len(longest.QueuePrefix) && strings.HasPrefix(name, b.QueuePrefix) {
			longest, found = b, true
		}
	}
	return longest, found
}

// FindBinding returns the binding that would capture a queue, or the zero binding. It goes by the name that the queue's
// binding had, if any, and then by the queue's own. The region and the account only decide between bindings of one name.
func FindBinding(bindings []spec.Binding, queueURL, name string) (spec.Binding, error) {
	if i := slices.IndexFunc(bindings, func(b spec.Binding) bool { return name != "" && b.QueueName() == name }); i >= 0 {
		return bindings[i], nil
	}
	queue := sqsmodel.Identify(queueURL)
	found := slices.DeleteFunc(slices.Clone(bindings), func(b spec.Binding) bool { return sqsmodel.Identify(b.QueueURL).Name != queue.Name })
	isElsewhere := func(b spec.Binding) bool { return !sqsmodel.Match(QueueOf(b), queue) }
	isNamed := func(b spec.Binding) bool { return b.Name != "" }
	prefixes := PrefixBindings(bindings, queue)
	byPrefix, hasPrefix := PrefixBinding(prefixes, queue.Name)
	if len(found) == 0 || queueURL == "" || hasPrefix && len(found) == 1 && isNamed(found[0]) && isElsewhere(found[0]) {
		if len(prefixes) > 1 {
			return spec.Binding{}, fmt.Errorf("several bindings have a prefix of %.100q: give --config a file with only the right one", queue.Name)
		}
		return byPrefix, nil
	}
	if len(found) > 1 {
		found = slices.DeleteFunc(found, isElsewhere)
	}
	if len(found) > 1 && name == "" { // a binding with a name would have stored it
		found = slices.DeleteFunc(found, isNamed)
	}
	if len(found) != 1 {
		return spec.Binding{}, fmt.Errorf("several bindings have a queue named %.100q: give --config a file with only the right one", queue.Name)
	}
	return found[0], nil
}
