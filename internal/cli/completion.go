package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"source-sqs/internal/format"
	"source-sqs/internal/sink/destinations"
	"source-sqs/spec"
)

// completeValues tells shells what the flags of cmd, and of the commands beneath it, can take.
// File names are turned off elsewhere, since a shell would offer them for a queue.
func completeValues(cmd *cobra.Command) {
	const (
		whole  = cobra.ShellCompDirectiveNoFileComp
		prefix = whole | cobra.ShellCompDirectiveNoSpace
	)
	var sinks []string
	for _, row := range destinations.Table() {
		sinks = append(sinks, strings.Fields(row.Completion)...)
	}
	splits := []string{".Records"}
	for _, kind := range format.Kinds() {
		splits = append(splits, string(kind))
	}
	files := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	completions := map[string]cobra.CompletionFunc{
		"config":      cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt),
		"decode":      cobra.FixedCompletions([]string{"base64", "gzip", "zstd", "zlib", "bzip2", "snappy", "zip", "base64,gzip", "base64,zstd"}, whole),
		"split":       cobra.FixedCompletions(splits, whole),
		"dlq":         cobra.FixedCompletions([]string{"file:", "s3://"}, prefix),
		"file":        files,
		"from":        files,
		"load":        files,
		"on-mismatch": cobra.FixedCompletions([]string{string(spec.MismatchLeave), string(spec.MismatchDelete)}, whole),
		"output":      files,
		"sink":        cobra.FixedCompletions(sinks, prefix),
		"unwrap":      cobra.FixedCompletions([]string{"sns", "s3", "s3-event", "sns,s3", "sns,s3-event"}, whole),
	}
	cmd.CompletionOptions.SetDefaultShellCompDirective(whole)
	for flag, complete := range completions {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // it fails for a flag that cmd does not have
	}
	for _, sub := range cmd.Commands() {
		completeValues(sub)
	}
}
