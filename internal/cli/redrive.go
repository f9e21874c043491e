package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
	"source-sqs/internal/pipeline"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/toolbox/triage"
)

type redriveFlags struct {
	settings *settingFlags
	consent  *confirmation
	filter   onceFlag
	dryRun   bool
	options  pipeline.RedriveOptions
}

func (a *app) redriveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "redrive QUEUE",
		Short: "Move messages from a dead-letter queue back to their source",
		Long: `Moves each message, unchanged, to the queue that it came from, or to --to. It moves
only messages that were sent before it started, so it ends even if a consumer fails
them all again. A message is deleted only after the target has it.

The messages that --filter skips are hidden until the redrive ends, and then made
visible again. On a FIFO queue, a skipped message holds back the rest of its group.
The filter sees the documents that peek prints with the same flags.

A message that does not name the queue it came from stays, unless you give --to.
On a queue that has a redrive policy, --filter and --dry-run use up deliveries, so
they ask first, or need --yes.`,
		Example: `  source-sqs redrive orders-dead --dry-run
  source-sqs redrive orders-dead --filter '.error.type == "Timeout"' --rate 50
  source-sqs redrive orders-dead --to orders-retry --max-messages 10`,
		Args: exactlyOneQueue,
	}
	f, flags := &redriveFlags{settings: a.addSettingFlags(cmd).withReading(), consent: addConfirmation(cmd)}, cmd.Flags()
	flags.StringVar(&f.options.To, "to", "", "the `QUEUE` to move them to (default: the one that each came from)")
	flags.Var(&f.filter, "filter", "move only the messages for which this jq `EXPRESSION` is true")
	flags.IntVar(&f.options.Rate, "rate", 0, "move at most `N` messages a second")
	flags.IntVar(&f.options.MaxMessages, "max-messages", 0, "stop after moving `N` messages")
	flags.BoolVar(&f.dryRun, "dry-run", false, "count what would be moved, and move nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(refuseEmpty(cmd, "to"), atLeastOne(cmd, "rate", "max-messages"), f.filter.checkJQ("--filter")); err != nil {
			return err
		}
		if err := sqsmodel.CheckQueue(f.options.To); err != nil && f.options.To != "" {
			return usagef("--to %w", err)
		}
		f.options.Filter = string(f.filter)
		// Messages that all go back to their sources meet those queues' stages again.
		f.settings.bindings.readsMessages = f.options.To != "" || f.filter != ""
		return a.redrive(cmd, f, args[0])
	}
	return cmd
}

func (a *app) redrive(cmd *cobra.Command, f *redriveFlags, queue string) error {
	ctx := cmd.Context()
	s, client, err := f.settings.connect(ctx, queue)
	if err != nil {
		return err
	}
	if b := s.Bindings[0]; b.Filter != "" || b.Transform != "" {
		return usagef("redrive moves messages as they are, which would bypass the filter or transform in %s: leave out --config, or use capture with an sqs: sink", f.settings.config)
	}
	url, err := sqsapi.Resolve(ctx, client, queue)
	if err != nil {
		return err
	}
	r, err := s.PlanRedrive(ctx, client, url, f.options)
	if err != nil {
		return err
	}
	if f.dryRun || f.filter != "" {
		if err := f.consent.requireForDeliveries(r.Queue); err != nil {
			return err
		}
	}
	if f.dryRun {
		return a.redriveDryRun(cmd, f, r)
	}

	engine, err := r.Build(ctx)
	if err != nil {
		return err
	}
	totals := func() triage.RedriveTotals { return triage.TotalsOf(engine.Stats()[0]) }
	stopProgress := logging.ShowProgress(a.log, redriveProgress(totals, int64(r.Queue.Depth().Total())))
	err = engine.Run(ctx)
	stopProgress()
	result := newRedriveResult(r.Queue, totals(), f)
	return cmp.Or(a.showOn(cmd.OutOrStdout(), result, oneLine), err, context.Cause(ctx))
}

func (a *app) redriveDryRun(cmd *cobra.Command, f *redriveFlags, r *pipeline.Redrive) error {
	run, err := r.DryRun(cmd.Context())
	if err != nil {
		return err
	}
	a.logCoverage(run.Scan, "")
	if run.Failure != nil {
		err = fmt.Errorf("%s could not be moved: %w", logging.Count(run.Totals.Failed, "message"), run.Failure)
	}
	result := newRedriveResult(r.Queue, run.Totals, f)
	if run.Scan.StopReason == triage.Interrupted {
		err = errInterrupted
	}
	return cmp.Or(a.showOn(cmd.OutOrStdout(), result, oneLine), err)
}

func redriveProgress(totals func() triage.RedriveTotals, expected int64) func(time.Time) string {
	began := time.Now()
	return func(now time.Time) string {
		t := totals()
		return fmt.Sprintf("%s  %d moved, %d skipped, %d failed, %.0f/s",
			logging.Bar(t.Moved+t.Skipped+t.Failed, expected), t.Moved, t.Skipped, t.Failed, perSecond(t.Moved, now.Sub(began)))
	}
}

type redriveResult struct {
	Queue  string `json:"queue"`
	DryRun bool   `json:"dryRun"`
	triage.RedriveTotals

	// Unseen is how many more SQS counted at the start. It is zero if --max-messages was reached.
	Unseen int64 `json:"unseen"`
	fifo   bool
}

func newRedriveResult(q sqsapi.Queue, totals triage.RedriveTotals, f *redriveFlags) redriveResult {
	r := redriveResult{Queue: q.Name(), DryRun: f.dryRun, RedriveTotals: totals, fifo: q.FIFO()}
	if limit := int64(f.options.MaxMessages); limit == 0 || totals.Moved < limit {
		r.Unseen = max(0, int64(q.Depth().Total())-totals.Moved-totals.Skipped-totals.Failed)
	}
	return r
}

func (r redriveResult) String() string {
	verb := "Moved"
	if r.DryRun {
		verb = "Would move"
	}
	text := fmt.Sprintf("%s %s from %s; %d skipped; %d failed.\n", verb, logging.Count(r.Moved, "message"), logging.Printable(r.Queue), r.Skipped, r.Failed)
	if r.fifo && r.Skipped+r.Failed > 0 {
		text += fmt.Sprintf("A message that stays holds back the rest of its FIFO group. %d of the skipped were chosen but held back, and there may be more behind them.\n", r.HeldBack)
	}
	if r.Unseen > 0 {
		text += fmt.Sprintf("Did not see about %s that the queue held at the start. They may be delayed, in flight elsewhere, or further back in a FIFO group.\n", logging.Count(r.Unseen, "message"))
	}
	if r.Arrived > 0 {
		text += fmt.Sprintf("Left %s that arrived after the start.\n", logging.Count(r.Arrived, "message"))
	}
	return text
}
