package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"source-sqs/spec"
)

func specCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "spec",
		Short: "Print the JSON Schemas of the configuration",
		Example: `  source-sqs spec
  source-sqs spec | jq .configSchema`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return showJSON(cmd, map[string]json.RawMessage{
				"configSchema":         spec.EndpointSchema(),
				"resourceConfigSchema": spec.BindingSchema(),
			})
		},
	}
}
