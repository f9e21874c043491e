package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// AccessOf returns how a binding's queue is reached, where that differs from the defaults.
func AccessOf(b spec.Binding) connect.Access {
	return connect.Access{Region: b.QueueRegion(), RoleARN: b.RoleARN, ExternalID: b.ExternalID}
}

// QueueOf returns what a binding says of its queue. A name or a prefix is looked up in the account of its role.
func QueueOf(b spec.Binding) sqsmodel.Queue {
	q := sqsmodel.Identify(b.QueueURL)
	role, _ := arn.Parse(b.RoleARN) // without a role, the account is not known
	q.Region, q.Account = b.QueueRegion(), cmp.Or(q.Account, role.AccountID)
	return q
}

// PrefixBindings returns the bindings whose prefix may take a queue. There are several only if
// one prefix is in several regions or accounts, and the queue does not say which it is in.
func PrefixBindings(bindings []spec.Binding, queue sqsmodel.Queue) []spec.Binding {
	place := func(b spec.Binding) sqsmodel.Queue {
		q := QueueOf(b)
		return sqsmodel.Queue{Name: queue.Name, Region: q.Region, Account: q.Account}
	}
	found := slices.DeleteFunc(slices.Clone(bindings), func(b spec.Binding) bool {
		return b.QueuePrefix == "" || !strings.HasPrefix(queue.Name, b.QueuePrefix)
	})
	found = prefer(found, func(b spec.Binding) bool { return sqsmodel.Match(place(b), queue) })
	longest, _ := PrefixBinding(found, queue.Name)
	found = prefer(found, func(b spec.Binding) bool { return b.QueuePrefix == longest.QueuePrefix })
	found = prefer(found, func(b spec.Binding) bool { return queue.Region != "" && place(b).Region == queue.Region })
	return prefer(found, func(b spec.Binding) bool { return queue.Account != "" && place(b).Account == queue.Account })
}

// MostSpecific narrows the bindings that match a queue to those that state its region and its account,
// as far as any of them does. It returns them all if one states only the region, and another only the account.
func MostSpecific(matches []spec.Binding, queue sqsmodel.Queue) []spec.Binding {
	hasRegion := func(b spec.Binding) bool { return queue.Region != "" && QueueOf(b).Region == queue.Region }
	hasAccount := func(b spec.Binding) bool { return queue.Account != "" && QueueOf(b).Account == queue.Account }
	region, account := slices.ContainsFunc(matches, hasRegion), slices.ContainsFunc(matches, hasAccount)
	return prefer(matches, func(b spec.Binding) bool { return hasRegion(b) == region && hasAccount(b) == account })
}

// Note tells a binding's queue from others of its name, in brackets to follow a text about it.
// It is empty if the binding has no name or region of its own.
func Note(b spec.Binding) string {
	var facts []string
	if b.Name != "" {
		facts = append(facts, "binding "+b.Name)
	}
	if region := b.QueueRegion(); region != "" {
		facts = append(facts, "region "+region)
	}
	if len(facts) == 0 {
		return ""
	}
	return " (" + strings.Join(facts, ", ") + ")"
}

// prefer returns the bindings that pass the test, or all of them if none does.
func prefer(bindings []spec.Binding, test func(spec.Binding) bool) []spec.Binding {
	if !slices.ContainsFunc(bindings, test) {
		return bindings
	}
	return slices.DeleteFunc(bindings, func(b spec.Binding) bool { return !test(b) })
}

// checkPlace reports the mistakes in a binding's region and role that the schema cannot.
func checkPlace(b spec.Binding, report func(field, text string)) {
	if named := sqsmodel.RegionOf(b.QueueURL); named != "" && cmp.Or(b.Region, named) != named {
		report("region", "is not the region that the queue's URL or ARN names: remove it")
	}
	if b.ExternalID != "" && b.RoleARN == "" {
		report("externalId", "needs roleArn beside it")
	}
}
