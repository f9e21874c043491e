package cli

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"source-sqs/discover"
	"source-sqs/spec"
)

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [QUEUE...]",
		Short: "Check that queues can be captured, consuming nothing",
		Long: `Checks that each queue can be reached, inspected and deleted from, and warns of
settings that could cost messages. It receives nothing, so it cannot check
sqs:ReceiveMessage.

A QUEUE is a name, a URL or an ARN. With none, all that discover lists are checked.`,
		Example: `  source-sqs validate orders --region us-east-1
  source-sqs validate https://sqs.us-east-1.amazonaws.com/123456789012/orders`,
	}
	acc := addAccountFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, queues []string) error {
		ctx := cmd.Context()
		client, err := acc.client(ctx, queues...)
		if err != nil {
			return err
		}
		bindings, err := bindOrDiscover(ctx, client, queues)
		if err != nil {
			return err
		}
		warnings, err := a.validate(ctx, client, bindings)
		if err != nil {
			return err
		}
		return a.show(cmd, validation{Bindings: bindings, Warnings: append([]string{}, warnings...)})
	}
	return cmd
}

func bindOrDiscover(ctx context.Context, client *sqs.Client, queues []string) ([]spec.Binding, error) {
	if len(queues) > 0 {
		return bind(ctx, client, queues)
	}
	found, err := discover.Queues(ctx, client, "")
	return resources(found), err
}

// validate logs the warnings that it returns.
func (a *app) validate(ctx context.Context, client *sqs.Client, bindings []spec.Binding) ([]string, error) {
	warnings, err := discover.Validate(ctx, client, bindings)
	for _, warning := range warnings {
		a.log.Warn(warning)
	}
	return warnings, err
}

// A validation lists bindings that all passed.
type validation struct {
	Bindings []spec.Binding `json:"bindings"`
	Warnings []string       `json:"warnings"`
}

func (v validation) String() string {
	if len(v.Bindings) == 0 {
		return "There are no queues to check.\n"
	}
	var rows [][]string
	for _, b := range v.Bindings {
		rows = append(rows, []string{"ok", b.QueueURL})
	}
	return table(rows)
}
