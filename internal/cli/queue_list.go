package cli

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/toolbox/queueadmin"
)

func (a *app) queueListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [PREFIX]",
		Short: "List the queues, with their backlogs",
		Long: `Lists the queues whose names begin with PREFIX, which is case-sensitive. SQS's
counts can lag by a minute. A queue that cannot be read is listed with the reason.
Needs sqs:ListQueues and sqs:GetQueueAttributes.`,
		Example: `  source-sqs queue list
  source-sqs queue list orders- --json`,
		Args: func(cmd *cobra.Command, args []string) error { return noArguments(cmd, args[min(1, len(args)):]) },
	}
	f := a.addSettingFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := f.load()
		if err != nil {
			return err
		}
		client, err := s.Client(cmd.Context())
		if err != nil {
			return err
		}
		prefix := s.Advanced.QueuePrefix
		if len(args) > 0 {
			prefix = args[0]
		}
		queues, err := queueadmin.List(cmd.Context(), client, prefix)
		if err != nil {
			return err
		}
		switch log := a.log.WithField("region", client.Options().Region); {
		case len(queues) == 0 && prefix == "":
			log.Info("Found no queues")
		case len(queues) == 0:
			log.WithField("prefix", prefix).Info("Found no queues with that prefix; a prefix is case-sensitive, and has no wildcards")
		}
		err = a.show(cmd, newQueueList(queues))
		if unread := slices.DeleteFunc(queues, func(q queueadmin.Listed) bool { return q.Err == nil }); len(unread) > 0 {
			a.log.WithField("count", len(unread)).WithField("queue", unread[0].Name()).WithError(unread[0].Err).Warn("Some queues could not be read")
		}
		return err
	}
	return cmd
}

type queueList struct {
	Queues []listedQueue `json:"queues"`
}

type listedQueue struct {
	queueSummary
	Error string `json:"error,omitempty"`
}

func newQueueList(queues []queueadmin.Listed) queueList {
	list := queueList{make([]listedQueue, len(queues))}
	for i, q := range queues {
		list.Queues[i] = listedQueue{summarizeQueue(q.Queue), whyUnread(q.Err)}
	}
	return list
}

func whyUnread(err error) string {
	switch {
	case err == nil:
		return ""
	case awserr.Denied(err):
		return "access denied"
	case awserr.NoQueue(err):
		return "just deleted, or not allowed"
	}
	return cmp.Or(awserr.Code(err), "no answer")
}

func (l queueList) String() string {
	rows := [][]string{{"NAME", "KIND", "BACKLOG", "IN FLIGHT", "DELAYED"}}
	for _, q := range l.Queues {
		row := []string{q.Name, q.Kind, "?", "?", "? (" + q.Error + ")"}
		if q.Depth != nil {
			row[2], row[3], row[4] = strconv.Itoa(q.Backlog), strconv.Itoa(q.InFlight), strconv.Itoa(q.Delayed)
		}
		rows = append(rows, row)
	}
	return table(rows)
}
