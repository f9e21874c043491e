package cli

import (
	"cmp"
	"slices"

	"source-sqs/internal/config"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// checkBound refuses a queue or prefix of the command line that would go without the stages that the file has for others.
func (f *bindingFlags) checkBound(file config.File, queues []string) error {
	staged := file.DisabledStages || slices.ContainsFunc(file.Bindings, func(b spec.Binding) bool { return b.HasStages() || len(b.Unwrap) > 0 })
	if !f.readsMessages || !staged {
		return nil
	}
	const refusal = "the --config file has no enabled binding for %s %s, so its messages would bypass the file's stages: add a binding for it, or leave out --config"
	for _, queue := range queues {
		// A malformed queue may hold a password, and is refused later.
		if sqsmodel.CheckQueue(queue) == nil && !isBound(file.Bindings, queue) {
			return usagef(refusal, "the queue", queue)
		}
	}
	for _, prefix := range f.prefixes {
		if _, bound := config.PrefixBinding(file.Bindings, prefix); !bound && sqsmodel.CheckPrefix(prefix) == nil {
			return usagef(refusal, "the prefix", prefix)
		}
	}
	return nil
}

// checkStagesKept refuses flags that turned a configured binding into one that has lost a stage, or that gives its mask or transform other input.
func checkStagesKept(configured, changed spec.Binding) error {
	queue := cmp.Or(configured.QueuePrefix, configured.QueueName())
	for _, stage := range []struct {
		name                string
		set, kept, reshapes bool
	}{
		{"unwrap", len(configured.Unwrap) > 0, sameSet(configured.Unwrap, changed.Unwrap), true},
		{"decode", len(configured.Decode) > 0, slices.Equal(configured.Decode, changed.Decode), true},
		{"split", configured.Split != "", configured.Split == changed.Split, true},
		{"objects", configured.Objects != "", configured.Objects == changed.Objects, true},
		{"encoding", configured.Encoding != "", configured.Encoding == changed.Encoding, true},
		{"record-start", configured.RecordStart != "", configured.RecordStart == changed.RecordStart, true},
		{"csv-delimiter", configured.CSV.Delimiter != "", configured.CSV.Delimiter == changed.CSV.Delimiter, true},
		{"csv-columns", len(configured.CSV.Columns) > 0, slices.Equal(configured.CSV.Columns, changed.CSV.Columns), true},
		{"filter", configured.Filter != "", configured.Filter == changed.Filter, false},
		{"transform", configured.Transform != "", configured.Transform == changed.Transform, false},
		{"key", configured.Key != "", configured.Key == changed.Key, false},
		{"time", configured.Time != "", configured.Time == changed.Time, false},
		{"version", configured.Version != "", configured.Version == changed.Version, false},
		{"delete-when", configured.DeleteWhen != "", configured.DeleteWhen == changed.DeleteWhen, false},
	} {
		switch {
		case stage.kept:
		case stage.set:
			return usagef("--%[1]s would replace the %[1]s that the --config file has for %[2]s: change it in the file, or leave out the flag", stage.name, queue)
		case stage.reshapes && len(configured.Mask) > 0:
			return usagef("--%[1]s could move fields past the mask that the --config file has for %[2]s: add %[1]s to the file, or leave out the flag", stage.name, queue)
		case stage.reshapes && configured.Transform != "":
			return usagef("--%[1]s could move fields past the transform that the --config file has for %[2]s: add %[1]s to the file, or leave out the flag", stage.name, queue)
		}
	}
	return nil
}

func sameSet[T cmp.Ordered](a, b []T) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
