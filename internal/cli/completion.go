package cli

import (
	"github.com/spf13/cobra"

	"source-sqs/spec"
)

// completeValues tells shells what the flags of cmd, and of the commands beneath it, can take.
// Nothing else gets file names, which a shell would otherwise offer for a queue.
func completeValues(cmd *cobra.Command) {
	const (
		whole   = cobra.ShellCompDirectiveNoFileComp
		opening = whole | cobra.ShellCompDirectiveNoSpace
	)
	files := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	completions := map[string]cobra.CompletionFunc{
		"config":      cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt),
		"dlq":         cobra.FixedCompletions([]string{"file:", "s3://"}, opening),
		"file":        files,
		"load":        files,
		"on-mismatch": cobra.FixedCompletions([]string{string(spec.MismatchLeave), string(spec.MismatchDelete)}, whole),
		"output":      files,
		"sink":        cobra.FixedCompletions([]string{"-", "file:", "s3://", "opensearch+https://", "https://", "sqs:"}, opening),
		"unwrap":      cobra.FixedCompletions([]string{"sns", "s3", "sns,s3"}, whole),
	}
	cmd.CompletionOptions.SetDefaultShellCompDirective(whole)
	for flag, complete := range completions {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // it fails for a flag that cmd does not have
	}
	for _, sub := range cmd.Commands() {
		completeValues(sub)
	}
}
