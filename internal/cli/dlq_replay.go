package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"source-sqs/internal/config"
	"source-sqs/internal/dlq"
	"source-sqs/internal/dlq/replay"
	"source-sqs/internal/sink/sinkurl"
)

const (
	// replayPatience is how long a replay waits for a sink that is down at its start.
	replayPatience = 30 * time.Second
	// replayClosing is how long its sink may take to finish.
	replayClosing = 5 * time.Second
)

func (a *app) dlqReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [URL] --sink URL",
		Short: "Write dead letters to a sink",
		Long: `Writes the letters' documents to the sink, oldest first, each with the ID that it
had. A letter that is refused again is reported and holds back the rest of its FIFO
group, and the exit status is then 1.

The files are kept, unless --remove is given.` + dlqURLHelp,
		Example: `  source-sqs dlq replay s3://letters/orders --sink opensearch+https://search.example.com/orders
  source-sqs dlq replay file:letters --sink file:archive --remove
  source-sqs dlq replay --config capture.yaml`,
	}
	flags := addLetterFlags(cmd).withSink()
	remove := cmd.Flags().Bool("remove", false, "delete each file of which every letter was stored")
	cmd.Flags().Lookup("dlq").Hidden, cmd.Flags().Lookup("pipeline").Hidden = true, true

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.dlq != "" || flags.pipeline != "" {
			return usagef("a replay writes no dead letters, so it takes no --dlq or --pipeline: what is refused stays in its file")
		}
		s, err := flags.loadForLetters(args)
		if err != nil {
			return err
		}
		if s.Sink.URL == "" {
			return usagef("--sink is required: say where the documents go")
		}
		if *remove && s.Sink.Address().Kind == sinkurl.Stdout && !isRegularFile(cmd.OutOrStdout()) {
			return usagef("--remove with --sink - needs stdout to be a file, since nothing else is sure to keep the only copy: add >> FILE")
		}
		return a.replayLetters(cmd, s, *remove)
	}
	return cmd
}

func (a *app) replayLetters(cmd *cobra.Command, s *settings, remove bool) error {
	a.warnAboutDLQ(s)
	ctx := cmd.Context()
	walk, err := a.findLetters(ctx, s)
	if err != nil {
		return err
	}
	// A replay makes no new letters, and reads no queue, so any queue may be its sink.
	s.DLQ, s.Bindings = config.DLQ{}, nil
	to, err := a.openSink(ctx, s, sinkOptions{stdout: cmd.OutOrStdout(), patience: replayPatience})
	if err != nil {
		return err
	}

	totals, err := replay.New(to.sink, s.Sink.Address().Kind == sinkurl.OpenSearch).All(ctx, walk, remove)
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), replayClosing)
	defer cancel()
	err = cmp.Or(to.sink.Close(closing), err)

	out := cmd.OutOrStdout()
	if s.Sink.Address().Kind == sinkurl.Stdout {
		out = cmd.ErrOrStderr()
	}
	shown := a.showOn(out, replayTotals(totals), oneLine) // even after a failure, to say how far it came
	return cmp.Or(err, shown, shortfall(totals, walk))
}

func isRegularFile(out io.Writer) bool {
	f, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// shortfall returns an error if anything that was asked for was not done.
func shortfall(totals replay.Totals, walk *dlq.Walk) error {
	var refused, unremoved error
	if totals.Refused > 0 {
		refused = fmt.Errorf("%s did not go through; no file that holds one was removed", count(totals.Refused, "letter"))
	}
	if totals.Unremoved > 0 {
		unremoved = fmt.Errorf("%s went through but could not be removed", count(totals.Unremoved, "file"))
	}
	return cmp.Or(refused, missed(walk), unremoved)
}

type replayTotals replay.Totals

func (t replayTotals) String() string {
	return fmt.Sprintf("Replayed %s from %s; %d refused; %s removed.\n",
		count(t.Stored, "letter"), count(t.Files, "file"), t.Refused, count(t.Removed, "file"))
}
