package cli

import (
	"cmp"
	"slices"
	"strings"

	"source-sqs/internal/config"
	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// bindingsOf returns the bindings that a queue on the command line may mean: the one that it stands for, or else those with such a queue.
func bindingsOf(configured []spec.Binding, queue string) (found []spec.Binding) {
	wanted := sqsmodel.Identify(queue)
	for _, b := range configured {
		if b.QueueName() == queue && queue != "" {
			return []spec.Binding{b}
		}
		if sqsmodel.QueueName(b.QueueURL) == wanted.Name && sqsmodel.Match(config.QueueOf(b), wanted) {
			found = append(found, b)
		}
	}
	return config.MostSpecific(found, wanted)
}

// isBound reports whether a queue is configured, by name or by prefix.
func isBound(configured []spec.Binding, queue string) bool {
	_, byPrefix := config.PrefixBinding(configured, sqsmodel.Identify(queue).Name)
	return byPrefix || len(bindingsOf(configured, queue)) > 0
}

// rebind returns a binding for each queue. A queue that is already configured, by name or by prefix, keeps its options.
// If the calls are redirected to another server than the file's, such as an emulator, a queue's name is looked up there.
func rebind(configured []spec.Binding, queues []string, redirected bool) ([]spec.Binding, error) {
	bindings := make([]spec.Binding, len(queues))
	for i, queue := range queues {
		switch found := bindingsOf(configured, queue); len(found) {
		case 0:
			prefixes := config.PrefixBindings(configured, sqsmodel.Identify(queue))
			if len(prefixes) > 1 {
				return nil, usagef("the prefix %s is in several regions or accounts: give the queue's URL or ARN", prefixes[0].QueuePrefix)
			}
			bindings[i], _ = config.PrefixBinding(prefixes, sqsmodel.Identify(queue).Name)
		case 1:
			bindings[i] = found[0]
		default:
			return nil, usagef("several bindings have the queue %s: give the name of one, such as %s or %s", queue, found[0].QueueName(), found[1].QueueName())
		}
		// A name alone would lose the region and the account of the binding's URL or ARN.
		b := &bindings[i]
		if keeps := b.QueueURL != "" && sqsmodel.ValidName(queue) && (!redirected || b.Name == queue || b.RoleARN != ""); !keeps {
			if b.Region = b.QueueRegion(); sqsmodel.RegionOf(queue) != "" {
				b.Region = ""
			}
			b.QueueURL, b.QueuePrefix = queue, ""
		}
	}
	return bindings, nil
}

// choose replaces the file's bindings with the queues and the prefixes on the command line, if there are any.
// Every queue keeps the options that the file gives it, since they may be the ones that mask a field.
func (f *bindingFlags) choose(file *config.File, queues []string, redirected bool) error {
	if len(queues)+len(f.prefixes) == 0 {
		return nil
	}
	if err := f.checkBound(*file, queues); err != nil {
		return err
	}
	chosen, err := rebind(file.Bindings, queues, redirected)
	if err != nil {
		return err
	}
	add := func(b spec.Binding) {
		if !slices.ContainsFunc(chosen, func(c spec.Binding) bool {
			return c.QueuePrefix == b.QueuePrefix && c.Name == b.Name && config.AccessOf(c) == config.AccessOf(b) &&
				sqsmodel.Match(sqsmodel.Identify(c.QueueURL), sqsmodel.Identify(b.QueueURL))
		}) {
			chosen = append(chosen, b)
		}
	}
	for _, prefix := range f.prefixes {
		if err := sqsmodel.CheckPrefix(prefix); err != nil {
			return usagef("--queue-prefix %v", err)
		}
		covering := config.PrefixBindings(file.Bindings, sqsmodel.Queue{Name: prefix})
		if len(covering) == 0 {
			covering = []spec.Binding{{}}
		}
		for _, b := range covering {
			b.QueuePrefix = prefix
			add(b)
		}
		for _, b := range file.Bindings {
			if strings.HasPrefix(cmp.Or(b.QueuePrefix, sqsmodel.QueueName(b.QueueURL)), prefix) {
				add(b)
			}
		}
	}
	file.Bindings, file.Disabled = chosen, 0
	return nil
}

// logDisabled logs the bindings that a catalog disables, and fails if that leaves none.
func (a *app) logDisabled(s *settings) error {
	switch {
	case s.Disabled == 0:
	case len(s.Bindings) == 0:
		return usagef("the catalog has no binding that is enabled: remove disable from a binding or from shards, or name a queue")
	default:
		a.log.Infof("Leaving out %s that the catalog disables", logging.Count(s.Disabled, "binding"))
	}
	return nil
}
