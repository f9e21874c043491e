package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
	"source-sqs/internal/pipeline"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/toolbox/triage"
	"source-sqs/spec"
)

type redriveFlags struct {
	settings *settingFlags
	consent  *confirmation
	to       string
	dryRun   bool
	options  pipeline.RedriveOptions
}

func (a *app) redriveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "redrive QUEUE",
		Short: "Move messages from a dead-letter queue back to their source, or elsewhere",
		Long: `Moves each message to the queue that it came from, or to --to, which is a queue or
any sink's URL. It moves only messages that were sent before it started, so it ends
even if a consumer fails them all again. A message is deleted only after the target
has it.

It moves what peek shows with the same flags or --config file. With a transform or a
mask, a message is moved in that form, without _meta. Otherwise it is unchanged.

Messages that are not chosen, or that fail a stage, are hidden until the redrive ends,
and then made visible again. On a FIFO queue, each holds back the rest of its group.

A message that does not name the queue it came from stays, unless you give --to.
On a queue that has a redrive policy, skipping messages and --dry-run use up
deliveries, so they ask first, or need --yes.`,
		Example: `  source-sqs redrive orders-dead --dry-run
  source-sqs redrive orders-dead --filter '.error.type == "Timeout"' --rate 50
  source-sqs redrive orders-dead --transform 'del(.error)' --mask card=drop
  source-sqs redrive orders-dead --filter '.error.type == "Invalid"' --to file:invalid
  source-sqs redrive orders-dead --to orders-retry --max-messages 10`,
		Args: exactlyOneQueue,
	}
	f, flags := &redriveFlags{settings: a.addSettingFlags(cmd).withReading(), consent: a.addConfirmation(cmd)}, cmd.Flags()
	b := &f.settings.bindings
	flags.StringVar(&f.to, "to", "", "the `QUEUE` or the sink's URL to move them to (default: the queue that each came from)")
	flags.Var(&b.filter, "filter", "move only the messages for which this jq `EXPRESSION` is true")
	flags.Var(&b.transform, "transform", "move the object that this jq `EXPRESSION` gives in place of each body")
	flags.IntVar(&f.options.Rate, "rate", 0, "move at most `N` messages a second")
	flags.IntVar(&f.options.MaxMessages, "max-messages", 0, "stop after moving `N` messages")
	flags.BoolVar(&f.dryRun, "dry-run", false, "count what would be moved, and move nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(refuseEmpty(cmd, "to"), atLeastOne(cmd, "rate", "max-messages")); err != nil {
			return err
		}
		// Messages that all go back to their sources meet those queues' stages again.
		b.readsMessages = f.to != "" || b.filter != "" || b.transform != "" || len(b.mask) > 0
		f.options.Transform = string(b.transform)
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
	if b := s.Bindings[0]; len(b.RoutingKeys) > 0 && b.OnMismatch == spec.MismatchDelete {
		return usagef("redrive deletes only what it has moved, so it cannot apply the onMismatch: delete in %s: remove that, or use capture", f.settings.config)
	}
	if f.to != "" {
		if f.options.To, err = redriveTarget(s.File, f.to); err != nil {
			return err
		}
	}
	url, err := sqsapi.Resolve(ctx, client, s.Bindings[0].QueueURL)
	if err != nil {
		return err
	}
	r, err := s.PlanRedrive(ctx, client, url, f.options)
	if err != nil {
		return err
	}
	if f.dryRun || r.MaySkip() {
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
	out, showProgress := cmd.OutOrStdout(), logging.ShowProgress
	if writesToStdout([]destinations.Target{r.Target()}) {
		out, showProgress = cmd.ErrOrStderr(), logging.LogProgress
	}
	stopProgress := showProgress(a.log, redriveProgress(totals, int64(cmp.Or(r.Queue.Depth(), &sqsapi.Depth{}).Total())))
	err = engine.Run(ctx)
	stopProgress()
	if err == nil {
		r.Finish(ctx)
	}
	a.warnOfNoMatch(r.CheckPaths())
	result := newRedriveResult(r.Queue, totals(), f)
	return cmp.Or(a.showOn(out, result, oneLine), err, context.Cause(ctx))
}

func (a *app) redriveDryRun(cmd *cobra.Command, f *redriveFlags, r *pipeline.Redrive) error {
	run, err := r.DryRun(cmd.Context())
	if err != nil {
		return err
	}
	a.logCoverage(run.Scan, "")
	a.warnOfNoMatch(r.CheckPaths())
	if run.Failure != nil {
		err = fmt.Errorf("%s could not be moved: %w", logging.Count(run.Totals.Failed, "message"), run.Failure)
	}
	result := newRedriveResult(r.Queue, run.Totals, f)
	result.Changes = run.Changes
	if result.Coverage = run.Scan.Coverage(); result.Partial && f.options.MaxMessages == 0 {
		result.note = partialResult{result.Coverage, run.Scan.Visited, run.Scan.StopReason}.String()
		err = cmp.Or(err, errPartial)
	}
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
	Changes *triage.FieldChanges `json:"changes,omitempty"`

	triage.Coverage
	note string // what a dry run says of that
	fifo bool
}

func newRedriveResult(q sqsapi.Queue, totals triage.RedriveTotals, f *redriveFlags) redriveResult {
	r := redriveResult{Queue: q.Name(), DryRun: f.dryRun, RedriveTotals: totals, fifo: q.FIFO()}
	if limit := int64(f.options.MaxMessages); limit == 0 || totals.Moved < limit {
		r.Unseen = max(0, cmp.Or(q.Depth(), &sqsapi.Depth{}).Total()-int(totals.Moved+totals.Skipped+totals.Failed))
		r.Partial = r.Unseen > 0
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
	if r.Changes != nil && r.Moved > 0 {
		text += describeChanges(r.Changes)
	}
	if r.DryRun {
		return text + r.note
	}
	if r.Unseen > 0 {
		text += fmt.Sprintf("Did not see about %s that the queue held at the start. They may be delayed, in flight elsewhere, or further back in a FIFO group.\n", logging.Count(r.Unseen, "message"))
	}
	if r.Arrived > 0 {
		text += fmt.Sprintf("Left %s that arrived after the start.\n", logging.Count(r.Arrived, "message"))
	}
	return text
}

// describeChanges lists the fields that a transform would touch, each with its number of documents.
func describeChanges(c *triage.FieldChanges) (text string) {
	list := func(verb string, counts map[string]int64) {
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fields = append(fields, fmt.Sprintf("%q in %d", name, counts[name]))
		}
		if len(fields) > 0 {
			text += fmt.Sprintf("The transform would %s %s.\n", verb, logging.Printable(strings.Join(fields, ", ")))
		}
	}
	list("add", c.Added)
	list("change", c.Changed)
	list("remove", c.Removed)
	if c.Truncated {
		text += "It would also affect other fields, which are too many to list.\n"
	}
	return cmp.Or(text, "The transform would change no field.\n")
}
