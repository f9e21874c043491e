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
its queue has in the --config file, and is refused if it has no binding there. That
file's masks apply to every letter.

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
		duplicates, err := s.RunReplay(cmd.Context(), result, *dryRun)
		if err != nil && result.Totals == (replay.LetterTotals{}) {
			return err
		}
		// The totals are printed even after a failure, to show how far the replay got.
		totals := replayTotals{result.Totals, duplicates, *dryRun, *remove}
		return cmp.Or(err, a.showOn(out, totals, oneLine), totals.incomplete(result.Walk))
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

type replayTotals struct {
	replay.LetterTotals
	Duplicates int64 `json:"duplicates,omitempty"` // documents, counted for each sink
	DryRun     bool  `json:"dryRun"`
	remove     bool
}

// tense chooses between what happened and what a dry run predicts.
func (t replayTotals) tense(done, predicted string) string {
	if t.DryRun {
		return predicted
	}
	return done
}

func (t replayTotals) String() string {
	text := fmt.Sprintf("%s %s from %s; %d refused", t.tense("Replayed", "Would replay"), logging.Count(t.Stored, "letter"), logging.Count(t.Files, "file"), t.Refused)
	if t.Dropped > 0 {
		text += fmt.Sprintf("; %d dropped in whole or in part by a filter or transform", t.Dropped)
	}
	text += unconfirmed(int64(t.Unconfirmed)) + ".\n" + alreadyStored(t.Duplicates)
	if t.NotTransformed > 0 {
		text += fmt.Sprintf("The sink's transform was skipped for %s, having run in the capture: "+
			"correct the destination, or edit failedData.document in the letter's file.\n", logging.Count(t.NotTransformed, "refused letter"))
	}
	if !t.remove {
		return text
	}
	text += t.tense("Removed ", "Would remove ") + logging.Count(t.LettersRemoved, "letter")
	if t.Removed > 0 {
		text += " and " + logging.Count(t.Removed, "emptied file")
	}
	if kept := t.Stored + t.Refused + t.Dropped + t.Unconfirmed - t.LettersRemoved; kept > 0 {
		text += t.tense("; kept ", "; would keep ") + logging.Count(kept, "letter")
	}
	return text + ".\n"
}

// incomplete returns an error if anything that was asked for was not done.
func (t replayTotals) incomplete(walk *deadletter.Walk) error {
	var refused, unremoved error
	if t.Refused > 0 {
		refused = fmt.Errorf("%s %s not be stored", logging.Count(t.Refused, "letter"), t.tense("could", "would"))
	}
	if t.Unremoved > 0 {
		unremoved = fmt.Errorf("the stored letters could not be removed from %s", logging.Count(t.Unremoved, "file"))
	}
	return cmp.Or(refused, missed(walk), unremoved)
}
