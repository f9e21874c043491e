package config

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
	"source-sqs/internal/schema"
	"source-sqs/spec"
)

var (
	pipelinePattern = regexp.MustCompile(`^[A-Za-z0-9_.-]*$`)
	headerPattern   = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
)

// Problems checks a File that flags have changed since [Load]. It leaves out the checks that were passed to Load.
func (f File) Problems() (problems schema.Problems) {
	File{Pipeline: f.Pipeline}.Check(problems.Under()) // a queue on the command line is checked when it is looked up
	for _, b := range f.Bindings {
		b.Mask.CheckKey(f.MaskKey, problems.Under("mask"))
	}
	f.Advanced.Check(problems.Under("advanced"))
	f.Sink.Check(problems.Under("sink"))
	for i, s := range f.Sinks {
		s.Check(problems.Under(f.SinkPath(i)...))
	}
	f.DLQ.Check(problems.Under("dlq"))
	if f.DLQ != (DLQ{}) && f.DLQ.URL == "" && f.DLQ.Bucket == "" {
		problems.Under()("dlq", "has options but no place: give it a url or a bucket, or pass --dlq")
	}
	return problems
}

// Check reports the mistakes that the schema cannot detect.
func (f File) Check(report func(field, text string)) {
	if len(f.Pipeline) > 80 || !pipelinePattern.MatchString(f.Pipeline) {
		report("pipeline", "must be up to 80 letters, digits, dots, hyphens and underscores")
	}
	f.checkSinks(report)
	f.checkBindings(report)
}

// Check reports the mistakes that do not depend on the destination. Package destinations checks the rest.
func (s Sink) Check(report func(field, text string)) {
	if s.MaxRetries != nil && *s.MaxRetries < 0 {
		report("max_retries", "must be at least 0")
	}
	if strings.Contains(s.Username, ":") {
		report("username", "has a colon, which basic authentication cannot carry")
	}
	if strings.ContainsFunc(s.Username, unicode.IsControl) {
		report("username", "has a line break or a control character: remove it")
	}
	if strings.ContainsFunc(strings.TrimSpace(string(s.Token)), func(r rune) bool { return r <= ' ' || r > '~' }) {
		report("token", "has a space or a character that a header cannot carry: give the token alone, without Bearer")
	}
	checkHeaders(s.Headers, report)
	s.checkRouting(report)
}

func checkHeaders(headers map[string]spec.Secret, report func(field, text string)) {
	spellings := map[string]int{}
	for name := range headers {
		spellings[strings.ToLower(name)]++
	}
	for name, value := range headers {
		field, lower := schema.Nested("headers", name), strings.ToLower(name)
		switch {
		case !headerPattern.MatchString(name):
			report(field, "is not a header's name, such as X-Api-Key")
		case strings.ContainsFunc(string(value), unicode.IsControl):
			report(field, "has a line break or a control character: remove it")
		case slices.Contains([]string{"connection", "content-encoding", "content-length", "host", "transfer-encoding"}, lower):
			report(field, "is set by the sink itself: remove it")
		case lower == "idempotency-key":
			report(field, "would give every request the same key, so a receiver would drop all but the first as repeats: remove it")
		case spellings[lower] > 1:
			report(field, "is also given in another letter case: keep one")
		}
	}
}

// Check reports the mistakes that the schema cannot detect.
func (d DLQ) Check(report func(field, text string)) {
	if d.URL == "" {
		if bucket := d.Address().Bucket; d.Bucket != "" && (bucket == "" || strings.ContainsAny(bucket, "/@?# ")) {
			report("bucket", "must be a bucket's name alone: a path goes in key_path_prefix")
		}
		checkPrefix("key_path_prefix", d.KeyPathPrefix, report)
		return
	}
	for _, option := range GivenOptions(DLQ{Bucket: d.Bucket, KeyPathPrefix: d.KeyPathPrefix}) {
		report(option, "and url both say where dead letters go: keep one")
	}
	address, err := d.parseURL()
	if err != nil {
		report("url", err.Error())
	}
	checkPrefix("url", address.Path+address.Prefix, report)
	if address.Kind == object.KindFile {
		for _, option := range GivenOptions(d.Access) {
			report(option, "does not apply to dead letters in a folder: remove it")
		}
	}
}

// GivenOptions returns the JSON names of the fields that are not empty.
func GivenOptions[T Sink | DLQ | connect.Access](options T) (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := reflect.ValueOf(options).FieldByIndex(field.Index)
		if name != "" && name != "-" && !value.IsZero() && (value.Kind() != reflect.Map || value.Len() > 0) {
			names = append(names, name)
		}
	}
	return names
}

// checkPrefix reports a key prefix whose time patterns are invalid.
func checkPrefix(field, prefix string, report func(field, text string)) {
	if _, err := template.ParseTimePrefix(prefix); err != nil {
		report(field, err.Error())
	}
}
