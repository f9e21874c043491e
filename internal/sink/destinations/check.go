package destinations

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"source-sqs/internal/config"
	"source-sqs/internal/jq"
	"source-sqs/internal/schema"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// Check returns the problems that depend on the sinks' destinations. Pass it to [config.Load].
func Check(file config.File) schema.Problems { return check(file, false) }

// CheckForDocuments is Check for a replay of documents that have been through the bindings' stages, and so cannot bypass them.
func CheckForDocuments(file config.File) schema.Problems { return check(file, true) }

func check(file config.File, staged bool) (problems schema.Problems) {
	targets := Targets(file)
	for i, c := range file.AllSinks() {
		report := problems.Under(file.SinkPath(i)...)
		if _, err := Resolve(c); err != nil {
			report("url", err.Error())
			continue
		}
		t, earlier := targets[i], targets[:i]
		t.checkOptions(report)
		if t.takesParquet {
			t.checkParquet(report)
		}
		t.checkMasks(report)
		t.checkFormat(report)
		t.checkBypass(staged, report)
		t.checkKeys(report)
		t.checkIndexDeletes(report)
		t.checkOrderOfDeletes(report)
		t.checkTableIsAlone(slices.Concat(earlier, targets[i+1:]), file.DLQ, report)
		if slices.ContainsFunc(earlier, func(other Target) bool { return other.Name == t.Name }) {
			report("name", "is also the name of an earlier sink: give each sink its own")
		}
		if t.IsStdout() && slices.ContainsFunc(earlier, Target.IsStdout) {
			report("url", "is standard output, which an earlier sink already writes to: keep one")
		}
	}
	return problems
}

// Accepts reports whether an option, given by its JSON name, applies to the destination.
func (r Row) Accepts(option string) bool {
	return slices.Contains(r.options, option) || slices.Contains(strings.Fields(commonOptions), option)
}

func (t Target) checkOptions(report func(field, text string)) {
	for _, option := range config.GivenOptions(t.Config) {
		switch turnedOff := option == "dedupe" && !t.Config.RequiresDedupe() || option == "infer_columns" && !t.Config.InfersColumns(); {
		case t.Accepts(option), turnedOff:
		case option == "infer_columns" && t.takesParquet:
			report(option, fmt.Sprintf("does not apply to the %s sink, whose files share no schema: "+
				"for format parquet, use the columns that peek --print-columns prints", t.Kind))
		case option == "token" && t.Accepts("headers"):
			report(option, fmt.Sprintf(`does not apply to the %s sink: send it in headers, as in {Authorization: "Bearer ${TOKEN}"}`, t.Kind))
		default:
			report(option, fmt.Sprintf("does not apply to the %s sink: remove it", t.Kind))
		}
	}
	if t.maxConcurrency > 0 && t.Config.Concurrency > t.maxConcurrency {
		report("concurrency", fmt.Sprintf("must be at most %d for the %s sink: lower it, or remove it", t.maxConcurrency, t.Kind))
	}
	if t.check != nil {
		t.check(t, report)
	}
}

func (t Target) checkFormat(report func(field, text string)) {
	switch {
	case t.Config.Format == config.FormatRaw && !t.takesRaw:
		report("format", fmt.Sprintf("cannot be raw for the %s sink, which stores only documents: remove it", t.Kind))
	case t.Config.Format == config.FormatParquet && !t.takesParquet:
		report("format", fmt.Sprintf("cannot be parquet for the %s sink: remove it, or use a file: or s3:// sink", t.Kind))
	}
}

// checkBypass refuses to let a sink forward messages, by default, past the stages that change them.
func (t Target) checkBypass(staged bool, report func(field, text string)) {
	masked := len(t.Config.Mask) > 0 || slices.ContainsFunc(t.bindings, func(b spec.Binding) bool { return len(b.Mask) > 0 })
	if t.Config.Format != "" || !t.rawByDefault || masked { // checkMasks reports a mask, for which raw is no fix
		return
	}
	var bypassed []string
	if !staged {
		for _, b := range t.bindings {
			bypassed = append(bypassed, changingStages(b)...)
		}
	}
	if t.Config.Transform != "" {
		bypassed = append(bypassed, stage.Transform)
	}
	if slices.Sort(bypassed); len(bypassed) > 0 {
		report("url", fmt.Sprintf("forwards each message as it arrived, which would bypass %s: in a configuration file, "+
			"set the sink's format to json to send the documents, or to raw to send the messages", strings.Join(slices.Compact(bypassed), ", ")))
	}
}

// changingStages names a binding's stages, except for its mask and for its filter, which changes no document.
func changingStages(b spec.Binding) (names []string) {
	for name, used := range map[string]bool{
		"unwrap": slices.Contains(b.Unwrap, spec.WrapperS3) || slices.Contains(b.Unwrap, spec.WrapperS3Event), stage.Objects: b.Objects != "",
		"decode": len(b.Decode) > 0, "encoding": b.Encoding != "", stage.Split: b.Split != "", "recordStart": b.RecordStart != "",
		stage.Transform: b.Transform != "", stage.Key: b.Key != "", stage.Time: b.Time != "", stage.Version: b.Version != "", stage.DeleteWhen: b.DeleteWhen != "",
	} {
		if used {
			names = append(names, name)
		}
	}
	return names
}

// checkKeys refuses a constant key where the documents of one key replace each other. Deletes are for a compacted topic, in which they do.
func (t Target) checkKeys(report func(field, text string)) {
	for _, b := range t.bindings {
		if (t.KeyedByID || t.Kind == kafkaKind && b.DeleteWhen != "") && jq.IsConstant(b.Key) {
			report("url", fmt.Sprintf("keeps one document for each key, and the key of %s is a constant, so each document would replace the one before: "+
				"read a field, as in .id, or remove the key", cmp.Or(b.QueuePrefix, b.QueueName())))
		}
	}
}

// checkOrderOfDeletes refuses to let a sink that keeps each key's latest change order deletes by when they were sent.
func (t Target) checkOrderOfDeletes(report func(field, text string)) {
	for _, b := range t.bindings {
		if t.KeyedByID && b.DeleteWhen != "" && b.Version+b.Time == "" && !sqsmodel.IsFIFO(b.QueueURL) {
			report("url", fmt.Sprintf("keeps each key's latest change, so one that reached %s late would undo a delete: "+
				"beside deleteWhen, set version or time to the field that orders a key's changes", cmp.Or(b.QueuePrefix, b.QueueName())))
		}
	}
}

// MayTake reports whether the sink's queues option lets a binding feed it. A binding that names no single queue always may.
func (t Target) MayTake(b spec.Binding) bool {
	return b.QueueURL == "" || t.Queues.Matches(b.QueueName())
}
