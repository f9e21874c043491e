package cli

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"source-sqs/discover"
	"source-sqs/spec"
)

func (a *app) discoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover",
		Short: "List the queues, as bindings",
		Long: `Lists the queues of one account and region, each with the key of its documents.
With --json, each has its document schema too. Needs sqs:ListQueues, and
sqs:ListDeadLetterSourceQueues to recognize dead-letter queues.

With --print-config, prints a file for capture --config instead: YAML, or JSON with --json.
It names no sink, and enables no dead-letter queue. A capture empties its queues, so
remove those that you do not mean.`,
		Example: `  source-sqs discover --region us-east-1
  source-sqs discover --prefix orders- --json
  source-sqs discover --prefix orders- --print-config > capture.yaml`,
		Args: noArguments,
	}
	f := a.addSettingFlags(cmd)
	prefix := cmd.Flags().String("prefix", "", "list only the queues whose names begin with `TEXT`")
	printConfig := cmd.Flags().Bool("print-config", false, "print a configuration of these queues, for capture --config")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := f.load()
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("prefix") {
			*prefix = s.Advanced.QueuePrefix
		}
		client, err := s.Client(cmd.Context())
		if err != nil {
			return err
		}
		found, err := discover.Queues(cmd.Context(), client, *prefix)
		if err == nil {
			err = discover.MarkDeadLetterQueues(cmd.Context(), client, found)
		}
		if err != nil {
			return err
		}
		if len(found) == 0 {
			a.log.WithField("region", client.Options().Region).Info("Found no queues")
		}
		for _, b := range found {
			if b.DeadLetterOf != "" {
				a.log.WithField("queue", b.Name).WithField("source", b.DeadLetterOf).Info("A dead-letter queue is proposed as disabled")
			}
		}
		if *printConfig {
			return a.show(cmd, newDiscoveredConfig(client.Options().Region, s.Advanced.Endpoint, found))
		}
		return a.show(cmd, newDiscovery(found))
	}
	return cmd
}

// A discovery has the names that Flow gives to the same things.
type discovery struct {
	Bindings []discoveredBinding `json:"bindings"`
}

type discoveredBinding struct {
	Name     string          `json:"recommendedName"`
	Resource spec.Binding    `json:"resourceConfig"`
	Key      []string        `json:"key"`
	Schema   json.RawMessage `json:"documentSchema"`
	Disable  bool            `json:"disable,omitempty"` // it is a dead-letter queue
}

func newDiscovery(found []discover.Binding) discovery {
	bindings := make([]discoveredBinding, len(found))
	for i, b := range found {
		bindings[i] = discoveredBinding{Name: b.Name, Resource: b.Resource, Key: b.Key, Schema: b.Schema, Disable: b.DeadLetterOf != ""}
	}
	return discovery{bindings}
}

func (d discovery) String() string {
	rows := [][]string{{"NAME", "URL", "KEY"}}
	for _, b := range d.Bindings {
		rows = append(rows, []string{b.Name, b.Resource.QueueURL, strings.Join(b.Key, ", ")})
	}
	return table(rows)
}
