package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config/schema"
	"source-sqs/internal/sink/keyprefix"
	"source-sqs/internal/sink/sinkurl"
	"source-sqs/internal/sqs/queueurl"
	"source-sqs/spec"
)

var (
	pipelinePattern = regexp.MustCompile(`^[A-Za-z0-9_.-]{0,80}$`)
	headerPattern   = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
)

// Problems checks a File that flags have changed since [Load].
func (f File) Problems() (problems schema.Problems) {
	under := func(parent ...string) func(field, text string) {
		return func(field, text string) {
			problems = append(problems, schema.Problem{Path: slices.Concat(parent, schema.Steps(field)), Text: text})
		}
	}
	File{Pipeline: f.Pipeline}.Check(under()) // a queue on the command line is judged as it is looked up
	f.Advanced.Check(under("advanced"))
	f.Sink.Check(under("sink"))
	f.DLQ.Check(under("dlq"))
	if f.DLQ != (DLQ{}) && f.DLQ.URL == "" && f.DLQ.Bucket == "" {
		under("dlq")("", "has options but no place: give it a url or a bucket, or pass --dlq")
	}
	return problems
}

// Check reports the mistakes that the schema cannot, by field.
func (f File) Check(report func(field, text string)) {
	if !pipelinePattern.MatchString(f.Pipeline) {
		report("pipeline", "must be up to 80 letters, digits, dots, hyphens and underscores")
	}
	for i, b := range f.Bindings {
		if err := queueurl.Check(b.QueueURL); err != nil {
			report(schema.Nested("bindings", strconv.Itoa(i), "queueUrl"), err.Error())
		}
	}
}

// Check reports the mistakes that the schema cannot, by field.
func (s Sink) Check(report func(field, text string)) {
	if s.URL != "" {
		if address, err := sinkurl.Parse(string(s.URL)); err != nil {
			report("url", err.Error())
		} else {
			s.checkFor(address, report)
		}
	}
	if s.MaxRetries != nil && *s.MaxRetries < 0 {
		report("max_retries", "must be at least 0")
	}
	if strings.Contains(s.Username, ":") {
		report("username", "has a colon, which basic authentication cannot carry")
	}
	if strings.ContainsFunc(s.Username, unicode.IsControl) {
		report("username", "has a line break or a control character: remove it")
	}
	checkHeaders(s.Headers, report)
}

// checkFor reports what does not suit the sink at address.
func (s Sink) checkFor(address sinkurl.Address, report func(field, text string)) {
	is := func(kinds ...sinkurl.Kind) bool { return slices.Contains(kinds, address.Kind) }
	batched, web := !is(sinkurl.Stdout), is(sinkurl.HTTP, sinkurl.OpenSearch)
	options := append(accessOptions(s.Access, is(sinkurl.S3, sinkurl.SQS, sinkurl.OpenSearch), is(sinkurl.S3, sinkurl.SQS), is(sinkurl.S3)),
		option{"max_retries", s.MaxRetries != nil, batched},
		option{"flush_bytes", s.FlushBytes != 0, batched},
		option{"flush_age", s.FlushAge != 0, batched},
		option{"write_timeout", s.WriteTimeout != 0, batched},
		option{"max_consecutive_rejections", s.MaxConsecutiveRejections != nil, batched},
		option{"gzip", s.Gzip, web || is(sinkurl.File, sinkurl.S3)},
		option{"roll_bytes", s.RollBytes != 0, is(sinkurl.File)},
		option{"roll_age", s.RollAge != 0, is(sinkurl.File)},
		option{"headers", len(s.Headers) > 0, web},
		option{"username", s.Username != "", web},
		option{"password", s.Password != "", web},
		option{"sigv4", s.SigV4 != "", is(sinkurl.OpenSearch)},
	)
	reportUnused(options, fmt.Sprintf("does not apply to the %s sink: remove it", address.Kind), report)

	switch address.Kind {
	case sinkurl.S3:
		checkPrefix("url", address.Prefix, report)
	case sinkurl.SQS:
		if err := queueurl.Check(address.Queue); err != nil {
			report("url", err.Error())
		} else if named := queueurl.RegionOf(address.Queue); named != "" && cmp.Or(s.Region, named) != named {
			report("region", "is not the region that the queue's URL or ARN names: remove it")
		}
	case sinkurl.OpenSearch:
		reportUnused(accessOptions(s.Access, s.SigV4 != "", true, true), "applies only with sigv4: set that, or remove it", report)
		fallthrough
	case sinkurl.HTTP:
		s.checkOneIdentity(address, report)
	default:
	}
}

// checkOneIdentity reports a second way to fill the Authorization header, since only one can win.
func (s Sink) checkOneIdentity(address sinkurl.Address, report func(field, text string)) {
	var ways []string
	if address.Server.User != nil {
		ways = append(ways, "the user in the URL")
	}
	if s.Password != "" && s.Username == "" && address.Server.User == nil {
		report("password", "needs a username beside it")
	}
	add := func(field, name string) {
		if ways = append(ways, name); len(ways) > 1 {
			report(field, "and "+ways[0]+" both sign in: keep one")
		}
	}
	if s.Username != "" {
		add("username", "username")
	}
	if s.SigV4 != "" {
		add("sigv4", "sigv4")
	}
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			add(schema.Nested("headers", name), "the Authorization header")
		}
	}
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
		case spellings[lower] > 1:
			report(field, "is also given in another letter case: keep one")
		}
	}
}

// Check reports the mistakes that the schema cannot, by field.
func (d DLQ) Check(report func(field, text string)) {
	if d.URL == "" {
		if bucket := d.Address().Bucket; d.Bucket != "" && (bucket == "" || strings.ContainsAny(bucket, "/@?# ")) {
			report("bucket", "must be a bucket's name alone: a path goes in key_path_prefix")
		}
		checkPrefix("key_path_prefix", d.KeyPathPrefix, report)
		return
	}
	reportUnused([]option{{"bucket", d.Bucket != "", false}, {"key_path_prefix", d.KeyPathPrefix != "", false}},
		"and url both say where dead letters go: keep one", report)
	switch address, err := sinkurl.Parse(d.URL); {
	case address.Kind == sinkurl.S3:
		checkPrefix("url", address.Prefix, report)
	case address.Kind == sinkurl.File:
		checkPrefix("url", address.Path, report)
		reportUnused(accessOptions(d.Access, false, false, false), "does not apply to dead letters in a folder: remove it", report)
	case err != nil && strings.HasPrefix(d.URL, "file:"):
		report("url", err.Error())
	default:
		report("url", "must be s3://BUCKET/PREFIX or file:DIR")
	}
}

// An option is a field that only some destinations have a use for.
type option struct {
	name         string
	set, applies bool
}

// accessOptions lists the fields, for a destination that may sign requests, have an AWS endpoint, and be a bucket.
func accessOptions(a connect.Access, signs, hasEndpoint, isBucket bool) []option {
	return []option{
		{"region", a.Region != "", signs},
		{"sts_role_arn", a.RoleARN != "", signs},
		{"sts_external_id", a.ExternalID != "", signs},
		{"endpoint", a.Endpoint != "", hasEndpoint},
		{"bucket_owner", a.BucketOwner != "", isBucket},
		{"force_path_style", a.ForcePathStyle, isBucket},
		{"server_side_encryption", a.ServerSideEncryption != "", isBucket},
		{"kms_key_id", a.KMSKeyID != "", isBucket},
		{"acl", a.ACL != "", isBucket},
		{"storage_class", a.StorageClass != "", isBucket},
	}
}

func reportUnused(options []option, text string, report func(field, text string)) {
	for _, o := range options {
		if o.set && !o.applies {
			report(o.name, text)
		}
	}
}

func checkPrefix(field, prefix string, report func(field, text string)) {
	if _, err := keyprefix.Parse(prefix); err != nil {
		report(field, err.Error())
	}
}
