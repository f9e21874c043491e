package destinations

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"source-sqs/internal/config"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/schema"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// checkMasks reports what would bypass the sink's mask or that of a binding, and what reads a field that they drop.
func (t Target) checkMasks(report func(field, text string)) {
	if len(t.Config.Mask) > 0 && t.Raw() {
		report("mask", "cannot hide anything in a sink that stores each message as it was received: set the sink's format to json")
	}
	for _, b := range t.bindings {
		queue := cmp.Or(b.QueuePrefix, b.QueueName())
		switch {
		case len(b.Mask) == 0 || !t.Raw():
		case t.Config.Format == config.FormatRaw:
			report("format", fmt.Sprintf("cannot be raw, which would bypass the mask of %s: set it to json", queue))
		default:
			report("url", fmt.Sprintf("forwards each message as it arrived, which would bypass the mask of %s: "+
				"in a configuration file, set the sink's format to json", queue))
		}
		if name := stage.SplitThrough(b, t.Config.Mask); name != "" {
			report(schema.Nested("mask", name), fmt.Sprintf("is what the split of %s makes documents of: mask the fields inside it", queue))
		}
		if name := stage.ReadsDropped(b.Key, func(name string) bool { return stage.Drops(t.Config.Mask, "", name) }); name != "" && b.Mask.Action(name) == "" {
			report("mask", fmt.Sprintf("drops %q, which the key of %s reads: use another key, or hash the field in the binding's mask", name, queue))
		}
	}
	t.checkDropped(report)
}

// checkDropped reports the columns and placeholders that would be empty for every document.
func (t Target) checkDropped(report func(field, text string)) {
	dropped := func(name string) bool {
		keeps := func(b spec.Binding) bool { return !stage.Drops(b.Mask, b.Transform+" "+t.Config.Transform, name) }
		return stage.Drops(t.Config.Mask, t.Config.Transform, name) || len(t.bindings) > 0 && !slices.ContainsFunc(t.bindings, keeps)
	}
	check := func(field, text string) {
		path, _ := jsonwalk.ParsePath(text) // other checks report an invalid one
		if name := stage.DroppedOn(path, dropped); name != "" {
			report(field, fmt.Sprintf("reads %q, which a mask drops: use another field, or hash this one", name))
		}
	}
	for name, column := range t.Config.Columns {
		check(schema.Nested("columns", name), cmp.Or(column.From, "."+strconv.Quote(name)))
	}
	for _, placeholder := range placeholderSyntax.FindAllString(string(t.Config.URL), -1) {
		check("url", strings.Trim(placeholder, "%{}"))
	}
}
