package cli

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"source-sqs/internal/config"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

func (a *app) queueCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "queue",
		Short: "List, describe, create, change, purge and delete queues",
		Long:  "Manages the queues of one account and region. A QUEUE is a name, a URL or\nan ARN.",
		Example: `  source-sqs queue list
  source-sqs queue info orders
  source-sqs queue create payments.fifo --content-deduplication`,
		Args:                       noArguments,
		SuggestionsMinimumDistance: 2,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.queueListCommand(), a.queueInfoCommand(), a.queueCreateCommand(), a.queueSetCommand(), a.queuePurgeCommand(), a.queueDeleteCommand())
	return cmd
}

// exactlyOneQueue checks the arguments of a command that works on one queue.
func exactlyOneQueue(cmd *cobra.Command, args []string) error {
	return exactlyOne("a queue")(cmd, args)
}

// refuseEmpty rejects an empty value, so that an unset shell variable is not treated as an omitted flag.
func refuseEmpty(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return usagef("--%s is empty: give it a value, or leave it out", name)
		}
	}
	return nil
}

// checkQueue refuses what is neither a name, a URL nor an ARN.
func checkQueue(queue string) error {
	if err := sqsmodel.CheckQueue(queue); err != nil {
		return usagef("the QUEUE %w", err)
	}
	return nil
}

// queueMeant returns the queue of the binding that has a name, or else the one that the text gives.
func (f *settingFlags) queueMeant(text string) (sqsmodel.Queue, error) {
	file, err := f.readConfig()
	if found := bindingsOf(file.Bindings, text); len(found) == 1 && found[0].Name == text && text != "" {
		text = found[0].QueueURL
	}
	return sqsmodel.Identify(text), err
}

// clarify adds the binding's name and region to a text that mentions the command's queue.
func (a *app) clarify(text string) string {
	note := config.Note(a.binding)
	if strings.Contains(text, note) || !strings.Contains(text, sqsmodel.QueueName(a.binding.QueueURL)) {
		return text
	}
	return text + note
}

// checkRegion refuses a queue that is not in the client's region. SQS ignores
// the host in a queue's URL, so the calls could reach a queue of the same name.
func checkRegion(client *sqs.Client, subject, queue string) error {
	if named, set := sqsmodel.RegionOf(queue), client.Options().Region; named != "" && named != set {
		return usagef("%s is in %[2]s, but the region is set to %[3]s: pass --region %[2]s", subject, named, set)
	}
	return nil
}

// connect loads the settings for one queue, and connects to its region, with its binding's role.
func (f *settingFlags) connect(ctx context.Context, queue string) (*settings, *sqs.Client, error) {
	if err := checkQueue(queue); err != nil {
		return nil, nil, err
	}
	s, err := f.load(queue)
	if err != nil {
		return nil, nil, err
	}
	if err := f.checkRegionFlag(s); err != nil {
		return nil, nil, err
	}
	client, err := s.ClientFor(ctx, s.Bindings[0])
	return s, client, err
}

// checkRegionFlag refuses a --region that the only queue of the settings is not in.
func (f *settingFlags) checkRegionFlag(s *settings) error {
	if region := s.Bindings[0].QueueRegion(); region != "" && f.region != "" && region != f.region {
		return usagef("the queue is in %[1]s, but --region is %[2]s: pass --region %[1]s, or leave it out", region, f.region)
	}
	return nil
}

// checkManaged keeps a command that changes a queue within the default region, unless the file has a binding for the queue.
func (f *settingFlags) checkManaged(ctx context.Context, s *settings, queue string) error {
	if file, _ := f.readConfig(); sqsmodel.RegionOf(queue) == "" || isBound(file.Bindings, queue) { // it has been read
		return nil
	}
	client, err := s.Client(ctx)
	if err != nil {
		return err
	}
	return checkRegion(client, "the queue", queue)
}

// locate connects, and finds the URL of a queue given by name, URL or ARN.
func (f *settingFlags) locate(ctx context.Context, queue string) (*sqs.Client, string, error) {
	s, client, err := f.connect(ctx, queue)
	if err == nil {
		err = f.checkManaged(ctx, s, queue)
	}
	if err != nil {
		return nil, "", err
	}
	url, err := sqsapi.Resolve(ctx, client, s.Bindings[0].QueueURL)
	return client, url, err
}

// A queueSummary begins the JSON of every queue command. It has counts where they were read.
type queueSummary struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	URL  string `json:"url"`
	*sqsapi.Depth
}

func summarizeQueue(q sqsapi.Queue) queueSummary {
	return queueSummary{q.Name(), q.Kind(), q.URL, q.Depth()}
}
