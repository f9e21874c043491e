package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"source-sqs/discover"
	"source-sqs/internal/sink/sinkurl"
	"source-sqs/spec"
)

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [QUEUE...]",
		Short: "Check the configuration, queues and sink, consuming nothing",
		Long: `Checks that each queue can be reached, inspected and deleted from, and warns of
settings that could cost messages. Checks the sink and the dead-letter queue too,
if there are any. It receives no message and writes no document, so it cannot
check sqs:ReceiveMessage, nor every sink's permission to write.

A QUEUE is a name, a URL or an ARN. With none, and none in the --config file, all
that discover lists are checked.

With --policy it checks nothing, and prints the least IAM policy for a capture with
the same settings. That calls no server and needs no credentials.`,
		Example: `  source-sqs validate orders --region us-east-1
  source-sqs validate orders --sink s3://archive/orders --dlq file:letters
  source-sqs validate --config capture.yaml
  source-sqs validate --config capture.yaml --policy > policy.json`,
	}
	f := addSettingFlags(cmd).withBindings().withSink()
	policy := cmd.Flags().Bool("policy", false, "print the least IAM policy for a capture, and check nothing")
	role := cmd.Flags().String("role", "", "with --policy, the `ARN` of an assumed role whose policy to print")

	cmd.RunE = func(cmd *cobra.Command, queues []string) error {
		s, err := f.load(queues...)
		if err == nil {
			err = a.noteDisabled(s)
		}
		switch {
		case err != nil:
			return err
		case *policy:
			return a.showPolicy(cmd, s, *role)
		case *role != "":
			return usagef("--role has no effect without --policy")
		}
		ctx, v := cmd.Context(), &validation{Bindings: []spec.Binding{}, Warnings: []string{}}
		if _, err := a.monitor(s); err != nil {
			v.fail(err)
		}
		v.Warnings = slices.Concat(v.Warnings, a.warnAboutSink(s), a.warnAboutDLQ(s))
		a.validateQueues(ctx, s, v)
		a.validateSink(ctx, s, v)
		v.validateDeadLetters(ctx, s)
		if len(v.failures) == 0 {
			return a.show(cmd, v)
		}
		last := len(v.failures) - 1
		for _, failure := range v.failures[:last] {
			a.log.Error(failure.Error())
		}
		return v.failures[last]
	}
	return cmd
}

// A validation lists what passed.
type validation struct {
	Bindings []spec.Binding `json:"bindings"`
	Sink     string         `json:"sink,omitempty"`
	DLQ      string         `json:"dlq,omitempty"`
	Warnings []string       `json:"warnings"`

	failures []error
}

// fail notes each failure once: missing credentials, for one, fail every check alike.
func (v *validation) fail(failures ...error) {
	for _, err := range failures {
		if err != nil && !slices.ContainsFunc(v.failures, func(known error) bool { return known.Error() == err.Error() }) {
			v.failures = append(v.failures, err)
		}
	}
}

func (a *app) validateQueues(ctx context.Context, s *settings, v *validation) {
	client, err := s.client(ctx)
	if err != nil {
		v.fail(err)
		return
	}
	if len(s.Bindings) > 0 {
		v.fail(s.resolve(ctx, client)...)
		v.Bindings = s.Bindings
	} else {
		found, err := discover.Queues(ctx, client, s.Advanced.QueuePrefix)
		v.fail(err)
		v.Bindings = resources(found)
	}
	warnings, err := a.validate(ctx, client, v.Bindings)
	v.Warnings = append(v.Warnings, warnings...)
	v.fail(err)
}

func (a *app) validateSink(ctx context.Context, s *settings, v *validation) {
	address := s.Sink.Address()
	if v.Sink = address.String(); address.Kind == "" || address.Kind == sinkurl.Stdout {
		return
	}
	destination, err := a.destination(ctx, s, address)
	if err == nil {
		err = errors.Join(sinkProbe(address, destination).try(ctx), destination.Close())
	}
	v.fail(err)
}

func (v *validation) validateDeadLetters(ctx context.Context, s *settings) {
	letters, err := s.deadLetters(ctx)
	if letters != nil {
		v.DLQ, err = s.DLQ.Address().String(), s.letterProbe(letters).try(ctx)
	}
	v.fail(err)
}

// validate logs the warnings that it returns.
func (a *app) validate(ctx context.Context, client *sqs.Client, bindings []spec.Binding) ([]string, error) {
	warnings, err := discover.Validate(ctx, client, bindings)
	for _, warning := range warnings {
		a.log.Warn(warning)
	}
	return warnings, err
}

func (v *validation) String() string {
	var rows [][]string
	for _, b := range v.Bindings {
		rows = append(rows, []string{"ok", b.QueueURL})
	}
	if v.Sink != "" {
		rows = append(rows, []string{"ok", "sink " + v.Sink})
	}
	if v.DLQ != "" {
		rows = append(rows, []string{"ok", "dead-letter queue " + v.DLQ})
	}
	if len(v.Bindings) == 0 {
		return "There are no queues to check.\n" + table(rows)
	}
	return table(rows)
}
