package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"source-sqs/internal/sqs/sqsapi"
)

func (a *app) queueSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set QUEUE",
		Short: "Change a queue's settings",
		Long: `Changes the settings that are given, and prints each with its old value. SQS takes up
to a minute to apply a change. A shorter --retention deletes the messages that are
older than it, so on a queue that holds messages it asks first, or needs --yes.
A PERIOD is such as 30s, 5m, 12h or 4d.

Needs sqs:GetQueueAttributes and sqs:SetQueueAttributes.`,
		Example: `  source-sqs queue set orders --visibility-timeout 2m
  source-sqs queue set orders-dead --retention 14d
  source-sqs queue set orders --dead-letter-queue orders-dead --max-receives 5
  source-sqs queue set orders --attribute RedrivePolicy=`,
		Args: exactlyOneQueue,
	}
	f, wanted, consent := a.addSettingFlags(cmd), addQueueFlags(cmd), a.addConfirmation(cmd)
	cmd.Flags().Lookup("max-receives").DefValue = "0"

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := refuseEmpty(cmd, "visibility-timeout", "retention", "delay", "dead-letter-queue"); err != nil {
			return err
		}
		if cmd.Flags().Changed("content-deduplication") {
			wanted.Attributes = append(wanted.Attributes, "ContentBasedDeduplication="+strconv.FormatBool(wanted.ContentDeduplication))
		}
		if err := checkQueue(args[0]); err != nil {
			return err
		}
		named, err := f.queueMeant(args[0])
		if err != nil {
			return err
		}
		change, err := wanted.Change(named.Name, cmd.Flags().Changed("max-receives"))
		if err != nil {
			return usageError{err}
		}
		client, url, err := f.locate(cmd.Context(), args[0])
		if err == nil {
			err = checkRegion(client, "the dead-letter queue", wanted.DeadLetterQueue)
		}
		if err != nil {
			return err
		}
		before, err := sqsapi.Inspect(cmd.Context(), client, url)
		if err != nil {
			return err
		}
		if retention, shorter := change.ShortensRetention(before); shorter && (before.Depth() == nil || before.Depth().Total() > 0) {
			effect := fmt.Sprintf("The queue %s holds %s. The shorter retention destroys those that are older than %v", before.Name(), contents(before.Depth()), retention)
			if err := consent.require(effect, "Shorten it? They cannot be brought back."); err != nil {
				return err
			}
		}
		attributes, err := change.Apply(cmd.Context(), client, before)
		if err != nil {
			return err
		}
		result := changedQueue{queueSummary: summarizeQueue(before)}
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			result.Changes = append(result.Changes, attributeChange{name, before.Attributes[name], attributes[name]})
		}
		return a.show(cmd, result)
	}
	return cmd
}

type changedQueue struct {
	queueSummary
	Changes []attributeChange `json:"changes"`
}

type attributeChange struct {
	Attribute string `json:"attribute"`
	Old       string `json:"old"`
	New       string `json:"new"`
}

func (q changedQueue) String() string {
	rows := [][]string{{"ATTRIBUTE", "OLD", "NEW"}}
	for _, c := range q.Changes {
		rows = append(rows, []string{c.Attribute, c.Old, c.New})
	}
	return table(rows)
}
