package cli

import (
	"os"

	"github.com/spf13/cobra"

	"source-sqs/internal/flow"
	"source-sqs/internal/logging"
)

func (a *app) rootCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "source-sqs",
		Short: "Move messages out of Amazon SQS, and lose none",
		Long: `source-sqs turns the messages of Amazon SQS queues into JSON documents, and
deletes each message only after its document is durable.

With no command it is an Estuary Flow capture connector, on stdin and stdout.

Data goes to stdout and logs to stderr; LOG_LEVEL and LOG_FORMAT set them up.
The exit status is 0 when done, 1 on failure and 2 on wrong usage.`,
		Example: `  source-sqs demo
  source-sqs discover --region us-east-1
  source-sqs capture orders --sink - --drain >> orders.jsonl`,
		Args:                       noArguments,
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
		PersistentPreRun:           a.openLog,
	}
	showVersion := cmd.Flags().BoolP("version", "v", false, "print the version")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *showVersion {
			return a.showOn(cmd.OutOrStdout(), versionResult{buildVersion()}, oneLine)
		}
		return a.serveFlow(cmd)
	}
	cmd.SetFlagErrorFunc(flagError)
	cmd.PersistentFlags().BoolVar(&a.json, "json", false, "print results and logs as JSON")
	cmd.AddCommand(
		a.captureCommand(),
		a.demoCommand(),
		a.discoverCommand(),
		a.dlqCommand(),
		a.localCommand(),
		a.peekCommand(),
		a.queueCommand(),
		a.recordCommand(),
		a.redriveCommand(),
		a.replayCommand(),
		a.sendCommand(),
		specCommand(),
		a.statusCommand(),
		a.tableCommand(),
		a.validateCommand(),
	)
	completeValues(cmd)
	guardBuiltins(cmd)
	return cmd
}

func (a *app) serveFlow(cmd *cobra.Command) error {
	if logging.IsTerminal(os.Stdin) {
		return cmd.Help()
	}
	return flow.Serve(cmd.Context(), flow.Options{
		In:      os.Stdin,
		Out:     os.Stdout,
		Codec:   os.Getenv("FLOW_RUNTIME_CODEC"),
		Log:     a.log,
		Version: buildVersion(),
	})
}
