package destinations

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/sirupsen/logrus"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/aws/policy"
	"source-sqs/internal/config"
	"source-sqs/internal/config/schema"
	"source-sqs/internal/sink/sinkurl"
	"source-sqs/spec"
)

// A Target is one configured sink, with its row and its parsed URL.
type Target struct {
	Row
	Address sinkurl.Address
	Config  config.Sink
}

// An Env is what a constructor may need besides its sink's configuration.
type Env struct {
	Stdout io.Writer
	Log    logrus.FieldLogger
	// Account loads the AWS credentials. It uses region only if none is configured.
	Account func(ctx context.Context, region string) (connect.Account, error)
	// Sources are the queues that feed the sink, and SourceClient connects to them.
	Sources      []spec.Binding
	SourceClient func(context.Context) (*sqs.Client, error)
}

// A UsageError is a mistake in the configuration that is found only when the sink is opened.
type UsageError struct{ error }

// Resolve finds a sink's row and parses its URL. The error is worded to follow the name of a flag or field.
func Resolve(c config.Sink) (Target, error) {
	url := string(c.URL)
	scheme, _, _ := strings.Cut(strings.ToLower(url), ":")
	for _, row := range Table() {
		if slices.Contains(row.schemes, scheme) {
			address, err := row.parse(url)
			return Target{row, address, c}, err
		}
	}
	if strings.HasPrefix(url, "arn:") && strings.Contains(url, ":sqs:") {
		return Target{}, errors.New("is a queue's ARN: to forward messages to it, put sqs: before it")
	}
	return Target{}, unknownURL()
}

func unknownURL() error { return errors.New("must be " + Syntaxes()) }

// Syntaxes lists the forms of a sink's URL.
func Syntaxes() string {
	var forms []string
	for _, row := range Table() {
		forms = append(forms, row.Syntax)
	}
	last := len(forms) - 1
	return strings.Join(forms[:last], ", ") + " or " + forms[last]
}

// Check returns the problems that depend on the sink's destination. Pass it to [config.Load].
func Check(file config.File) (problems schema.Problems) {
	if file.Sink.URL != "" {
		checkSink(file.Sink, file.Bindings, config.ReportTo(&problems, "sink"))
	}
	return problems
}

func checkSink(c config.Sink, bindings []spec.Binding, report func(field, text string)) {
	t, err := Resolve(c)
	if err != nil {
		report("url", err.Error())
		return
	}
	if t.forwardsMessages && slices.ContainsFunc(bindings, spec.Binding.HasStages) {
		report("url", "forwards each message as it arrived, which would bypass s3-event, decode, split, filter, transform, key and time: "+
			"remove those options, or choose another sink")
	}
	for _, option := range config.GivenOptions(c) {
		if option != "url" && !slices.Contains(t.options, option) {
			report(option, fmt.Sprintf("does not apply to the %s sink: remove it", t.Kind))
		}
	}
	if t.check != nil {
		t.check(t, report)
	}
}

// Warnings describes the likely mistakes in the URL.
func (t Target) Warnings() []string {
	if t.warnings == nil {
		return nil
	}
	return t.warnings(t.Address)
}

// Allow adds the permissions that writing needs to a set of IAM policies.
func (t Target) Allow(set *policy.Set) error {
	if t.allow == nil {
		return nil
	}
	return t.allow(t, set)
}
