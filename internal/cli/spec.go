package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"source-sqs/internal/config"
	"source-sqs/spec"
)

func specCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "spec",
		Short: "Print the JSON Schema of the configuration file",
		Example: `  source-sqs spec > schema.json
  source-sqs spec --flow | jq .configSchema`,
		Args: noArguments,
	}
	flow := cmd.Flags().Bool("flow", false, "print Flow's schemas of the endpoint and of a binding instead")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*flow {
			return showJSON(cmd, json.RawMessage(config.Schema()))
		}
		return showJSON(cmd, map[string]json.RawMessage{
			"configSchema":         spec.EndpointSchema(),
			"resourceConfigSchema": spec.BindingSchema(),
		})
	}
	return cmd
}
