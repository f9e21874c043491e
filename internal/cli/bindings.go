package cli

import (
	"cmp"
	"slices"
	"strings"

	"source-sqs/internal/sqs/queueurl"
	"source-sqs/spec"
)

// bindingFlags override the options of a binding, and apply to every queue.
type bindingFlags struct {
	routingKeys, unwrap, payloadBuckets []string
	onMismatch                          string
}

// withBindings adds the flags of a command that captures queues, or checks that it could.
func (f *settingFlags) withBindings() *settingFlags {
	b, flags := &f.bindings, f.cmd.Flags()
	flags.StringArrayVar(&b.routingKeys, "routing-key", nil, "take only messages whose routingKey matches this `PATTERN`, or that have none; repeatable")
	flags.StringVar(&b.onMismatch, "on-mismatch", "", "the `ACTION` for other messages: leave them in the queue (the default), or delete them uncaptured")
	flags.StringSliceVar(&b.unwrap, "unwrap", nil, "remove these `WRAPPERS`: sns (an envelope), s3 (an Extended Client's pointer), or sns,s3")
	flags.StringSliceVar(&b.payloadBuckets, "payload-bucket", nil, "a `BUCKET` that --unwrap s3 may read; repeatable")
	return f
}

// override applies the flags to each binding.
func (f *bindingFlags) override(bindings []spec.Binding) (err error) {
	onMismatch := spec.OnMismatch(strings.ToLower(f.onMismatch))
	if onMismatch != "" && onMismatch != spec.MismatchLeave && onMismatch != spec.MismatchDelete {
		return usagef("--on-mismatch must be leave or delete")
	}
	var wrappers []spec.Wrapper
	for _, name := range f.unwrap {
		wrapper := spec.Wrapper(strings.ToLower(strings.TrimSpace(name)))
		if wrapper != spec.WrapperSNS && wrapper != spec.WrapperS3 {
			return usagef("--unwrap takes sns, s3 or sns,s3, and not %q", name)
		}
		wrappers = append(wrappers, wrapper)
	}

	flagOf := map[string]string{"routingKeys": "--routing-key", "payloadBuckets": "--payload-bucket"}
	for i := range bindings {
		b := &bindings[i]
		b.OnMismatch = cmp.Or(onMismatch, b.OnMismatch)
		b.RoutingKeys = firstGiven(f.routingKeys, b.RoutingKeys)
		b.Unwrap = firstGiven(wrappers, b.Unwrap)
		b.PayloadBuckets = firstGiven(f.payloadBuckets, b.PayloadBuckets)
		b.Check(func(field, text string) { err = usagef("%s %s", flagOf[field], text) })
	}
	return err
}

// logDisabled logs the bindings that a catalog disables, and fails if that leaves none.
func (a *app) logDisabled(s *settings) error {
	switch {
	case s.Disabled == 0:
	case len(s.Bindings) == 0:
		return usagef("the catalog has no binding that is enabled: remove disable from a binding or from shards, or name a queue")
	default:
		a.log.Infof("Leaving out %s that the catalog disables", count(s.Disabled, "binding"))
	}
	return nil
}

func firstGiven[T any](flag, configured []T) []T {
	if len(flag) > 0 {
		return flag
	}
	return configured
}

// rebind returns a binding for each queue. A queue that is already configured keeps its options.
func rebind(configured []spec.Binding, queues []string) []spec.Binding {
	known := make([]queueurl.Queue, len(configured))
	for i, b := range configured {
		known[i] = queueurl.Identify(b.QueueURL)
	}
	bindings := make([]spec.Binding, len(queues))
	for i, queue := range queues {
		wanted := queueurl.Identify(queue)
		if j := slices.IndexFunc(known, func(q queueurl.Queue) bool { return queueurl.Match(q, wanted) }); j >= 0 {
			bindings[i] = configured[j]
		}
		bindings[i].QueueURL = queue
	}
	return bindings
}
