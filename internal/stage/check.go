package stage

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"source-sqs/internal/format"
	"source-sqs/internal/jq"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// bucketName is looser than S3's current rule, which old buckets and other servers do not follow.
var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]+[A-Za-z0-9]$`)

const maxBucketName = 255

// Check reports each mistake in a binding's stages that its JSON Schema cannot find,
// with the field's JSON name and a message to follow that name.
func Check(b spec.Binding, report func(field, text string)) {
	for _, pattern := range b.RoutingKeys {
		if err := sqsmodel.CheckRoutingPattern(pattern); err != nil {
			report(RoutingKeys, err.Error())
		} else if b.OnMismatch == spec.MismatchDelete && sqsmodel.HasLiteralWildcard(pattern) {
			report(RoutingKeys, fmt.Sprintf("has %q, in which * or # is no wildcard, so onMismatch would delete the messages that it is meant for: make it a whole word between dots", pattern))
		}
	}
	modeOf(b, report)
	if name := SplitThrough(b, b.Mask); name != "" {
		report(Split, fmt.Sprintf("makes documents of what is inside %q, which is masked: mask the fields inside it", name))
	}
	for _, option := range []struct{ field, expression string }{
		{Objects, b.Objects}, {Filter, b.Filter}, {Transform, b.Transform}, {Key, b.Key}, {Time, b.Time}, {Version, b.Version}, {DeleteWhen, b.DeleteWhen},
	} {
		if option.expression == "" {
			continue
		}
		if err := jq.Check(option.field, option.expression); err != nil {
			report(option.field, err.Error())
		}
	}
	if b.DeleteWhen != "" && b.Key == "" {
		report(Key, "is required with deleteWhen, to say what is deleted")
	}
	for field, expression := range map[string]string{Key: b.Key, Time: b.Time, Version: b.Version, DeleteWhen: b.DeleteWhen} {
		if name := ReadsDropped(expression, func(name string) bool { return Drops(b.Mask, b.Transform, name) }); name != "" {
			report(field, fmt.Sprintf("reads %q, which the mask drops: use another field", name))
		}
	}
	reader := slices.IndexFunc(b.Unwrap, func(w spec.Wrapper) bool { return w == spec.WrapperS3 || w == spec.WrapperS3Event })
	switch {
	case slices.ContainsFunc(b.PayloadBuckets, func(name string) bool { return len(name) > maxBucketName || !bucketName.MatchString(name) }):
		report("payloadBuckets", "must hold bare names of buckets, with no s3://, path or wildcard")
	case reader >= 0 && len(b.PayloadBuckets) == 0:
		report("payloadBuckets", "is required to unwrap "+string(b.Unwrap[reader])+": a message chooses its bucket, so list those that may be read")
	case b.Objects != "" && len(b.PayloadBuckets) == 0:
		report("payloadBuckets", "is required with objects: a message chooses its bucket, so list those that may be read")
	case reader < 0 && b.Objects == "" && len(b.PayloadBuckets) > 0:
		report("payloadBuckets", "has no effect unless s3 or s3-event is unwrapped, or objects is set")
	}
}

// SplitThrough returns a masked name on the path of a binding's split, or "". No document has that name, so no mask would find it.
func SplitThrough(b spec.Binding, mask spec.Mask) string {
	mode, _ := format.ParseMode(b.Split) // Check reports the error
	for _, name := range mode.Path() {
		if mask.Action(name) != "" {
			return name
		}
	}
	return ""
}

// Drops reports whether a mask drops a name that the transform after it does not mention, and so does not plainly set again.
func Drops(mask spec.Mask, transform, name string) bool {
	return mask.Action(name) == spec.MaskDrop && !strings.Contains(transform, name)
}

// ReadsDropped returns a dropped name that a jq expression reads with no alternative, or "".
func ReadsDropped(expression string, dropped func(name string) bool) string {
	for _, alternatives := range jq.Reads(expression) {
		kept := func(path jsonwalk.Path) bool { return DroppedOn(path, dropped) == "" }
		if len(alternatives) > 0 && !slices.ContainsFunc(alternatives, kept) {
			return DroppedOn(alternatives[0], dropped)
		}
	}
	return ""
}

// DroppedOn returns a dropped name on a path, or "". In _meta, it looks only at the names that the sender chose.
func DroppedOn(path jsonwalk.Path, dropped func(name string) bool) string {
	switch {
	case len(path) == 0 || path[0].Key != "_meta":
	case len(path) > 2 && path[1].Key == "parent":
		path = path[2:]
	case len(path) > 2 && path[1].Key == "messageAttributes":
		path = path[2:3]
	default:
		return ""
	}
	for _, step := range path {
		if step.Kind == jsonwalk.ByKey && dropped(step.Key) {
			return step.Key
		}
	}
	return ""
}
