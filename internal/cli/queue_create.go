package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"source-sqs/internal/config"
	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/toolbox/queueadmin"
)

func (a *app) queueCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Create a standard or FIFO queue",
		Long: `Creates a queue and prints its URL. A NAME that ends in .fifo makes a FIFO queue.
If the queue exists with the same settings, that is no error; with others, it is
left as it is and the command fails. A PERIOD is such as 30s, 5m, 12h or 4d.
Needs sqs:CreateQueue.`,
		Example: `  source-sqs queue create orders
  source-sqs queue create payments --fifo --content-deduplication --retention 14d
  source-sqs queue create orders --dead-letter-queue orders-dead --max-receives 5
  source-sqs queue create secrets --attribute KmsMasterKeyId=alias/queues`,
		Args: exactlyOneQueue,
	}
	f, wanted := a.addSettingFlags(cmd), addQueueFlags(cmd)

	cmd.Flags().BoolVar(&wanted.FIFO, "fifo", false, "make a FIFO queue, adding .fifo to a name that lacks it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := refuseEmpty(cmd, "visibility-timeout", "retention", "delay", "dead-letter-queue"); err != nil {
			return err
		}
		if cmd.Flags().Changed("max-receives") && wanted.DeadLetterQueue == "" {
			return usagef("--max-receives needs --dead-letter-queue")
		}
		named, err := f.queueMeant(args[0])
		if err != nil {
			return err
		}
		plan, err := wanted.Plan(named.Name)
		if err != nil {
			return usageError{err}
		}
		_, client, err := f.connect(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if err := checkRegion(client, "the dead-letter queue", wanted.DeadLetterQueue); err != nil {
			return err
		}
		q, existed, err := plan.Create(cmd.Context(), client)
		if err != nil {
			return err
		}
		log := a.log.WithField("queue", q.Name()).WithField("kind", q.Kind())
		if existed {
			log.Info("The queue exists already, and is unchanged" + config.Note(a.binding))
		} else {
			log.Info("Created the queue" + config.Note(a.binding))
		}
		if account := sqsmodel.Identify(q.URL).Account; named.Account != "" && named.Account != account {
			return fmt.Errorf("%s is in the account %s and not %s, since SQS creates a queue where the credentials belong: use that account's --profile", q.Name(), account, named.Account)
		}
		return a.show(cmd, createdQueue{summarizeQueue(q), existed})
	}
	return cmd
}

// addQueueFlags adds the flags for a queue's settings.
func addQueueFlags(cmd *cobra.Command) *queueadmin.Flags {
	wanted, flags := new(queueadmin.Flags), cmd.Flags()
	flags.BoolVar(&wanted.ContentDeduplication, "content-deduplication", false, "have a FIFO queue drop a body that repeats within 5 minutes")
	flags.StringVar(&wanted.VisibilityTimeout, "visibility-timeout", "", "hide a received message for this `PERIOD`, up to 12h (SQS's default: 30s)")
	flags.StringVar(&wanted.Retention, "retention", "", "keep a message for this `PERIOD`, from 1m to 14d (SQS's default: 4d)")
	flags.StringVar(&wanted.Delay, "delay", "", "hide a new message for this `PERIOD`, up to 15m")
	flags.StringVar(&wanted.DeadLetterQueue, "dead-letter-queue", "", "an existing `QUEUE` of the same kind, for messages that keep failing")
	flags.IntVar(&wanted.MaxReceives, "max-receives", 10, "move a message to the dead-letter queue after `N` deliveries")
	flags.StringArrayVar(&wanted.Attributes, "attribute", nil, "any other attribute of SQS's, as `NAME=VALUE`; may be repeated")
	return wanted
}

type createdQueue struct {
	queueSummary
	Existed bool `json:"existed"`
}

func (q createdQueue) String() string { return logging.Printable(q.URL) + "\n" }
