package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/toolbox/queueadmin"
)

func (a *app) queueInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info QUEUE",
		Short: "Show every attribute of a queue",
		Long: `Shows a queue's counts, settings and redrive policy in words. With --json the
attributes are as SQS gives them. Needs sqs:GetQueueAttributes.`,
		Example: `  source-sqs queue info orders
  source-sqs queue info arn:aws:sqs:us-east-1:123456789012:orders --json`,
		Args: exactlyOneQueue,
	}
	f := a.addSettingFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, url, err := f.locate(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		q, err := sqsapi.Inspect(cmd.Context(), client, url)
		if err != nil {
			return err
		}
		return a.show(cmd, queueInfo{q})
	}
	return cmd
}

type queueInfo struct{ sqsapi.Queue }

func (q queueInfo) String() string { return table(queueadmin.Describe(q.Queue)) }

// MarshalJSON puts the attributes beside the summary.
func (q queueInfo) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		queueSummary
		Redrive    *sqsapi.Redrive   `json:"redrivePolicy,omitempty"`
		Attributes map[string]string `json:"attributes"`
	}{summarizeQueue(q.Queue), q.Redrive(), q.Attributes})
}
