package cli

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/config"
	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/toolbox/queueadmin"
)

const confirmationHelp = `

It says what would be destroyed, and asks. Without a terminal it needs --yes.`

func (a *app) queuePurgeCommand() *cobra.Command {
	return a.destructive(&cobra.Command{
		Use:   "purge QUEUE",
		Short: "Destroy every message in a queue",
		Long: `Destroys every message in the queue, those in flight too. This takes up to a
minute, and may destroy what is sent meanwhile. Needs sqs:PurgeQueue.` + confirmationHelp,
		Example: `  source-sqs queue purge orders
  source-sqs queue purge orders --yes --json`,
	}, destruction{"Purge", "purged", queueadmin.Purge})
}

func (a *app) queueDeleteCommand() *cobra.Command {
	return a.destructive(&cobra.Command{
		Use:   "delete QUEUE",
		Short: "Destroy a queue, with its messages",
		Long: `Destroys the queue and every message in it. Its name cannot be used again for a
minute. Needs sqs:DeleteQueue.` + confirmationHelp,
		Example: `  source-sqs queue delete orders
  source-sqs queue delete orders --yes --json`,
	}, destruction{"Delete", "deleted", queueadmin.Delete})
}

type destruction struct {
	verb, done string
	apply      func(ctx context.Context, client *sqs.Client, queueURL string) error
}

// destructive completes a command that cannot be undone.
func (a *app) destructive(cmd *cobra.Command, d destruction) *cobra.Command {
	f := a.addSettingFlags(cmd)
	consent := a.addConfirmation(cmd)
	cmd.Args = exactlyOneQueue
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := consent.checkPossible("This destroys messages"); err != nil {
			return err
		}
		ctx := cmd.Context()
		client, url, err := f.locate(ctx, args[0])
		if err != nil {
			return err
		}
		q, err := sqsapi.Inspect(ctx, client, url)
		if err != nil && !awserr.Denied(err) {
			return err
		}
		effect := fmt.Sprintf("The %s queue %s holds %s", q.Kind(), url, contents(q.Depth()))
		if err := consent.require(effect, d.verb+" it? Its messages cannot be brought back."); err != nil {
			return err
		}
		if err := d.apply(ctx, client, url); err != nil {
			return err
		}
		return a.show(cmd, destroyedQueue{summarizeQueue(q), d.done, config.Note(a.binding)})
	}
	return cmd
}

func contents(d *sqsapi.Depth) string {
	switch {
	case d == nil:
		return "an unknown number of messages"
	case d.Total() == d.Backlog:
		return "about " + logging.Count(d.Total(), "message")
	}
	return fmt.Sprintf("about %s (%d waiting, %d in flight, %d delayed)", logging.Count(d.Total(), "message"), d.Backlog, d.InFlight, d.Delayed)
}

type destroyedQueue struct {
	queueSummary
	Result string `json:"result"`
	note   string
}

func (q destroyedQueue) String() string {
	return fmt.Sprintf("The queue %s was %s; it held %s.\n", logging.Printable(q.Name+q.note), q.Result, contents(q.Depth))
}
