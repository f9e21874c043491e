package cli

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"source-sqs/internal/lookup"
	"source-sqs/internal/queueurl"
)

func (a *app) queueCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "queue",
		Short: "List, describe, create, purge and delete queues",
		Long:  "Looks after the queues of one account and region. A QUEUE is a name, a URL or\nan ARN.",
		Example: `  source-sqs queue list
  source-sqs queue info orders
  source-sqs queue create payments.fifo --content-deduplication`,
		Args:                       noArguments,
		SuggestionsMinimumDistance: 2,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.queueListCommand(), a.queueInfoCommand(), a.queueCreateCommand(), a.queuePurgeCommand(), a.queueDeleteCommand())
	return cmd
}

// exactlyOneQueue checks the arguments of a command that works on one queue.
func exactlyOneQueue(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0 || args[0] == "":
		return usagef("name a queue")
	case len(args) > 1:
		return usagef("unexpected argument %q", args[1])
	}
	return nil
}

// clientOf connects to the queue's region. SQS ignores the host in a queue's URL,
// so in another region the calls could reach a queue of the same name.
func (f *settingFlags) clientOf(ctx context.Context, queue string) (*sqs.Client, error) {
	s, err := f.load(queue)
	if err != nil {
		return nil, err
	}
	client, err := s.client(ctx)
	if err != nil {
		return nil, err
	}
	if named, set := queueurl.RegionOf(queue), client.Options().Region; named != "" && named != set {
		return nil, usagef("the queue is in %[1]s, but the region is set to %[2]s: pass --region %[1]s", named, set)
	}
	return client, nil
}

// locate connects, and finds the URL of a queue given by name, URL or ARN.
func (f *settingFlags) locate(ctx context.Context, queue string) (client *sqs.Client, url string, err error) {
	if client, err = f.clientOf(ctx, queue); err == nil {
		url, err = lookup.Resolve(ctx, client, queue)
	}
	return client, url, err
}

// A queueSummary begins the JSON of every queue command. It has counts where they were read.
type queueSummary struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	URL  string `json:"url"`
	*lookup.Depth
}

func summarizeQueue(q lookup.Queue) queueSummary {
	return queueSummary{q.Name(), q.Kind(), q.URL, q.Depth()}
}
