package cli

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

// accountSegment is what comes before the name in a queue's URL: an account, or the word that ElasticMQ has in its place.
var accountSegment = regexp.MustCompile(`^([0-9]{12}|queue)$`)

// folderPath matches a path, but not a queue's URL that lacks its scheme.
var folderPath = regexp.MustCompile(`^(\.|[^.:]*[/\\])`)

// redriveTarget returns the sink that --to names. One of the file's own keeps its options.
// Any other stores messages, and not documents, if it can.
func redriveTarget(file config.File, to string) (config.Sink, error) {
	source := file.Bindings[0]
	configured, queue := append(slices.Clone(file.Sinks), file.Sink), namesQueue(to)
	url := spec.Secret(to)
	if queue {
		if err := sqsmodel.CheckQueue(to); err != nil && folderPath.MatchString(to) {
			return config.Sink{}, usagef("--to is not a queue's name, URL or ARN: to move the messages to a folder, give file:%s", to)
		} else if err != nil {
			return config.Sink{}, usagef("--to %w", err)
		}
		url = "sqs:" + url
	}
	if i := slices.IndexFunc(configured, func(s config.Sink) bool { return s.URL == url || s.URL == spec.Secret(to) }); i >= 0 {
		return configured[i], nil
	}
	t, err := destinations.Resolve(config.Sink{URL: url})
	switch {
	case err != nil:
		return config.Sink{}, usagef("--to is not a queue, and as a sink's URL it %w", err)
	case slices.ContainsFunc(configured, func(s config.Sink) bool { return hasMask(s) || t.Kind != "sqs" && s.Transform != "" }):
		return config.Sink{}, usagef("--to would bypass the mask or transform of a sink in the --config file: add the target to the file's sinks, or move that stage to the binding")
	case t.TakesRaw():
		t.Config.Format = config.FormatRaw
	}
	source.Mask = nil // unlike a capture, a redrive can give masked messages to a raw sink
	file.Sink, file.Sinks, file.Bindings = t.Config, nil, []spec.Binding{source}
	if problems := destinations.Check(file); len(problems) > 0 {
		return config.Sink{}, usagef("--to %s", problems[0].Text)
	}
	if t.Kind == "sqs" {
		t.Config.Access = targetAccess(source, t.Address.Resource)
	}
	return t.Config, nil
}

// targetAccess keeps a redrive to a queue in its source's role and, unless the queue names one, its region.
func targetAccess(source spec.Binding, queue string) connect.Access {
	access := config.AccessOf(source)
	access.Region = cmp.Or(sqsmodel.RegionOf(queue), access.Region)
	return access
}

// namesQueue tells a queue's name, ARN or URL from a sink's URL, which may be an HTTP one too.
func namesQueue(to string) bool {
	if q, err := sqsmodel.ParseURL(to); err == nil {
		return q.Region != "" || accountSegment.MatchString(q.Account)
	}
	return to != "-" && (strings.HasPrefix(to, "arn:") || !strings.Contains(to, ":"))
}
