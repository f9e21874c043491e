package cli

import (
	"github.com/spf13/cobra"

	"source-sqs/internal/pipeline"
)

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [QUEUE...]",
		Short: "Check the configuration, queues and sink, consuming nothing",
		Long: `Checks that each queue can be reached, inspected and deleted from, and warns of
settings that could cost messages. Checks each sink and the dead-letter store too,
if there are any. It receives no message and writes no document, so it cannot
check sqs:ReceiveMessage, nor every sink's permission to write.

A QUEUE is a name, a URL or an ARN. With none, and none in the --config file, all
that discover lists are checked.

With --policy it checks nothing, and prints the least-privilege IAM policy for a
capture with the same settings. That calls no server and needs no credentials.`,
		Example: `  source-sqs validate orders --region us-east-1
  source-sqs validate orders --sink s3://archive/orders --dlq file:letters
  source-sqs validate --config capture.yaml
  source-sqs validate --config capture.yaml --policy > policy.json`,
	}
	f := a.addSettingFlags(cmd).withBindings().withSink().withDeadLetters()
	policy := cmd.Flags().Bool("policy", false, "print the least-privilege IAM policy for a capture, and check nothing")
	role := cmd.Flags().String("role", "", "with --policy, the `ARN` of an assumed role whose policy to print")

	cmd.RunE = func(cmd *cobra.Command, queues []string) error {
		s, err := f.load(queues...)
		if err == nil {
			err = a.logDisabled(s)
		}
		switch {
		case err != nil:
			return err
		case *policy:
			return a.showPolicy(cmd, s, *role)
		case *role != "":
			return usagef("--role has no effect without --policy")
		}
		v := s.Validate(cmd.Context())
		if len(v.Failures) > 0 {
			return a.logAllButLast(v.Failures)
		}
		return a.show(cmd, validation(v))
	}
	return cmd
}

type validation pipeline.Validation

func (v validation) String() string {
	var rows [][]string
	for _, b := range v.Bindings {
		rows = append(rows, []string{"ok", b.QueueURL})
	}
	for _, sink := range v.Sinks {
		rows = append(rows, []string{"ok", "sink " + sink.Label})
	}
	if v.DLQ != "" {
		rows = append(rows, []string{"ok", "dead-letter store " + v.DLQ})
	}
	if len(v.Bindings) == 0 {
		return "There are no queues to check.\n" + table(rows)
	}
	return table(rows)
}
