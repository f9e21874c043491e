package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"source-sqs/internal/deadletter"
	"source-sqs/internal/logging"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/toolbox/replay"
)

func (a *app) dlqReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [URL] --sink URL",
		Short: "Write dead letters to a sink",
		Long: `Writes the letters' documents to the sink, oldest first, each with the ID that it
had. A letter that is rejected again is reported and holds back the rest of its FIFO
group, and the exit status is then 1.

A letter from a failed stage has not been transformed. It goes through the stages that
its queue has in the --config file, and is refused if there are none. That file's masks
apply to every letter.

With several sinks, a letter goes only to the sink that rejected it. One from a
binding's stage, or one that no sink took, is routed as in a capture.

The files are not changed, unless --remove is given. That takes out each letter that
is stored, and keeps those that are refused or that a filter drops.` + dlqURLHelp,
		Example: `  source-sqs dlq replay s3://letters/orders --sink opensearch+https://search.example.com/orders
  source-sqs dlq replay file:letters --sink file:archive --remove
  source-sqs dlq replay --config capture.yaml`,
	}
	flags := a.addLetterFlags(cmd).withSink()
	remove := cmd.Flags().Bool("remove", false, "take each letter that is stored out of its file, and delete a file that has none left")
	dryRun := cmd.Flags().Bool("dry-run", false, "count what would be replayed, and write and remove nothing")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.loadForLetters(args)
		if err != nil {
			return err
		}
		targets := destinations.Targets(s.File)
		if len(targets) == 0 {
			return usagef("--sink is required: say where the documents go")
		}
		out := cmd.OutOrStdout()
		if writesToStdout(targets) && !*dryRun {
			if *remove && !isRegularFile(out) {
				return usagef("--remove with --sink - needs stdout to be a file, since nothing else is sure to keep the only copy: add >> FILE")
			}
			out = cmd.ErrOrStderr()
		}
		result, err := s.PlanLetterReplay(cmd.Context(), replay.LetterOptions{Remove: *remove, SameSinks: !cmd.Flags().Changed("sink")})
		if err != nil {
			return err
		}
		if err = s.RunReplay(cmd.Context(), result, *dryRun); err != nil && result.Totals == (replay.LetterTotals{}) {
			return err
		}
		// The totals are printed even after a failure, to show how far the replay got.
		return cmp.Or(err, a.showOn(out, replayTotals{result.Totals, *dryRun}, oneLine), incomplete(result.Totals, result.Walk))
	}
	return cmd
}

func isRegularFile(out io.Writer) bool {
	f, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// incomplete returns an error if anything that was asked for was not done.
func incomplete(totals replay.LetterTotals, walk *deadletter.Walk) error {
	var refused, unremoved error
	if totals.Refused > 0 {
		refused = fmt.Errorf("%s could not be stored, and none of those was removed", logging.Count(totals.Refused, "letter"))
	}
	if totals.Unremoved > 0 {
		unremoved = fmt.Errorf("the stored letters could not be removed from %s", logging.Count(totals.Unremoved, "file"))
	}
	return cmp.Or(refused, missed(walk), unremoved)
}

type replayTotals struct {
	replay.LetterTotals
	DryRun bool `json:"dryRun"`
}

func (t replayTotals) String() string {
	letters, files := logging.Count(t.Stored, "letter"), logging.Count(t.Files, "file")
	text := fmt.Sprintf("Replayed %s from %s; %d refused%s; %s removed.\n",
		letters, files, t.Refused, unconfirmed(int64(t.Unconfirmed)), logging.Count(t.Removed, "file"))
	if t.DryRun {
		text = fmt.Sprintf("Would replay %s from %s; %d refused.\n", letters, files, t.Refused)
	}
	if t.LettersRemoved > 0 && t.Removed < t.Files {
		text += fmt.Sprintf("Removed %s in all; the others stay in their files.\n", logging.Count(t.LettersRemoved, "letter"))
	}
	if t.Dropped > 0 {
		text += fmt.Sprintf("Kept %s that a filter or transform dropped in whole or in part.\n", logging.Count(t.Dropped, "letter"))
	}
	return text
}
