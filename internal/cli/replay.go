package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"source-sqs/internal/config"
	"source-sqs/internal/jq"
	"source-sqs/internal/logging"
	"source-sqs/internal/object"
	"source-sqs/internal/pipeline"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/toolbox/replay"
	"source-sqs/spec"
)

type replayFlags struct {
	settings                  *settingFlags
	consent                   *confirmation
	since, until              timeFlag
	filter, transform, stages onceFlag
	queues                    []string
	rate                      int
	dryRun                    bool
}

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay URL --sink URL",
		Short: "Send an archive to a queue or another sink",
		Long: `Reads what a file or S3 sink wrote, in any format, and writes it to the sink. The
URL is the one that the sink had, a folder or prefix beneath that, or one file.
From an Iceberg table it reads the current snapshot. The archive is not changed.

From a raw archive, a queue gets each message as it was. From documents, it gets each
document without its _meta, with the attributes and the group that _meta has.
If one queue would get the messages of several, it asks first, or needs --yes.
The sink sqs:%{queue} sends each message to the queue that it came from.

With --config, the messages of a raw archive go through their binding's stages.
Documents skip them if the archive is one of that file's sinks, and otherwise need
--stages. Masks always apply. --filter and --transform come after the binding's stages.

--since and --until apply to _meta.time, or else to the time at which the message was
sent. A TIME is an age such as 2h or 3d, a date, or a time such as 2026-03-01T14:30:00Z.
Without a time zone it is in UTC.

A file that cannot be read is named and skipped, and the exit status is then 1.`,
		Example: `  source-sqs replay s3://lake/orders --sink sqs:orders --since 2h --dry-run
  source-sqs replay file:archive --sink sqs:orders --filter '.customer == 42' --rate 50
  source-sqs replay file:archive --sink 'sqs:%{queue}' --queue orders --transform '.currency = "USD"'
  source-sqs replay file:archive --sink iceberg+file:lake/orders
  source-sqs replay file:archive --config capture.yaml`,
		Args: exactlyOne("the archive: file:DIR or s3://BUCKET/PREFIX, or an Iceberg table"),
	}
	f, flags := &replayFlags{settings: a.addSettingFlags(cmd).withSink(), consent: a.addConfirmation(cmd)}, cmd.Flags()
	flags.Var(&f.since, "since", "replay only what is from this `TIME` or later")
	flags.Var(&f.until, "until", "replay only what is from before this `TIME`")
	flags.Var(&f.filter, "filter", "replay only the documents for which this jq `EXPRESSION` is true")
	flags.Var(&f.transform, "transform", "replace each document with the result of this jq `EXPRESSION`")
	flags.StringArrayVar(&f.queues, "queue", nil, "replay only the messages of the queue with this `NAME`, in which * is any text;\nrepeat it for more")
	flags.Var(&f.stages, "stages", "the `ACTION` for the stages of the --config file's bindings, for documents: run or skip")
	flags.IntVar(&f.rate, "rate", 0, "write at most `N` documents a second to each sink")
	flags.BoolVar(&f.dryRun, "dry-run", false, "count what would be replayed, and write nothing")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(refuseEmpty(cmd, "sink"), atLeastOne(cmd, "rate"), f.filter.checkJQ("--filter"), f.transform.checkJQ("--transform")); err != nil {
			return err
		}
		if !f.until.IsZero() && !f.since.Before(f.until.Time) {
			return usagef("--since must be earlier than --until, as in --since 2h --until 1h")
		}
		if choice := replay.StageChoice(f.stages); cmd.Flags().Changed("stages") && choice != replay.RunStages && choice != replay.SkipStages {
			return usagef("--stages must be run or skip")
		}
		if replay.StageChoice(f.stages) == replay.RunStages && f.settings.config == "" && f.filter+f.transform == "" {
			return usagef("--stages run has nothing to run, since an archive does not hold its capture's stages: give --config the file that has them, or leave out --stages")
		}
		for i, queue := range f.queues {
			f.queues[i] = sqsmodel.Identify(queue).Name
			if _, err := path.Match(f.queues[i], ""); err != nil || queue == "" || strings.Contains(queue, ",") {
				return usagef("--queue must be the name of one queue, in which * is any text: repeat the flag for more")
			}
		}
		err := a.replay(cmd, f, localURL(args[0]))
		if errors.Is(err, replay.ErrNoStageChoice) || errors.Is(err, pipeline.ErrSinkInArchive) {
			return usagef("%w", err)
		}
		return err
	}
	return cmd
}

func (a *app) replay(cmd *cobra.Command, f *replayFlags, url string) error {
	s, from, own, err := f.load(url)
	if err != nil {
		return err
	}
	reports := rate.Sometimes{First: 100, Interval: 10 * time.Second}
	options := replay.Options{
		Period: replay.Period{Since: f.since.Time, Until: f.until.Time}, Queues: f.queues, Stages: replay.StageChoice(f.stages), Rate: f.rate,
		OnUnreadable: func(err error) { a.log.Error(logging.Printable(err.Error())) },
		OnFailure:    func(err error) { reports.Do(func() { a.log.Error(logging.Printable(err.Error())) }) },
	}
	if problems := destinations.Check(s.File); len(problems) > 0 { // load has let these pass for documents
		options.RefuseMessages = usagef("the archive holds raw messages, and the sink %s", problems[0].Text)
	}
	if own != nil {
		options.Stages, options.Masked = cmp.Or(options.Stages, replay.SkipStages), slices.Collect(maps.Keys(own.Config.Mask))
		options.OwnSink, options.Calendar = true, replay.CalendarOf(own.Address)
	}
	r, err := s.PlanReplay(cmd.Context(), from, jq.Source{Filter: string(f.filter), Transform: string(f.transform)}, options)
	if err != nil {
		return err
	}
	if ignored := r.Archive.Ignored; len(ignored) > 0 {
		a.log.Warnf("Leaving out %s without the extension of a finished archive file, such as %s", logging.Count(len(ignored), "file"), ignored[0])
	}

	if !f.dryRun && !f.consent.yes {
		if err := f.confirmMixing(cmd.Context(), r); err != nil {
			return err
		}
	}

	out, showProgress := cmd.OutOrStdout(), logging.ShowProgress
	if !f.dryRun && writesToStdout(destinations.Targets(s.File)) {
		out, showProgress = cmd.ErrOrStderr(), logging.LogProgress
	}
	began := time.Now()
	stopProgress := showProgress(a.log, func(now time.Time) string {
		t := r.Totals()
		return fmt.Sprintf("%d of %d files read; %d replayed, %d skipped, %d failed, %.0f/s",
			t.Files+t.FilesSkipped, r.Archive.Files(), t.Replayed, t.Skipped, t.Failed, perSecond(t.Replayed, now.Sub(began)))
	})
	duplicates, err := s.RunReplay(cmd.Context(), r, f.dryRun)
	stopProgress()

	result := replayResult{r.Totals(), duplicates, f.dryRun}
	if err != nil && result.Totals == (replay.Totals{}) {
		return err
	}
	a.warnOfNoMatch(r.WhyNothing())
	if result.Rebuilt > 0 {
		a.log.Warn("The bodies are rebuilt from documents, so they are not exact: white space and trace headers are lost, " +
			"and what a stage unwrapped, split or changed stays that way. To replay exactly, archive with format raw")
	}
	return cmp.Or(a.showOn(out, result, oneLine), err, r.Archive.Unlisted, result.incomplete())
}

// confirmMixing asks before a queue is sent the messages of several, which its consumers could not tell apart.
func (f *replayFlags) confirmMixing(ctx context.Context, r *pipeline.Replay) error {
	mixtures, err := r.Mixtures(ctx)
	if err != nil {
		return err
	}
	for _, m := range mixtures {
		effect := fmt.Sprintf("The sink %s would get the messages of several queues, including %s. To send only one queue's, give --queue; to send each message home, give --sink 'sqs:%%{queue}'",
			m.Sink, strings.Join(m.Queues, ", "))
		if err := f.consent.require(effect, "Send them all?"); err != nil {
			return err
		}
	}
	return nil
}

// load returns the settings without the archive among their sinks, the archive, and the sink of the
// configuration that wrote it, or nil.
func (f *replayFlags) load(url string) (_ *settings, from destinations.Target, own *destinations.Target, err error) {
	file, err := f.settings.readConfig()
	if err != nil {
		return nil, from, nil, err
	}
	configured := destinations.Targets(file)
	if from, err = resolveArchive(configured, url); err != nil {
		return nil, from, nil, err
	}

	// As a list, the file's sinks do not pass their options on to a --sink with another URL.
	file.Sink, file.Sinks = config.Sink{}, nil
	for _, t := range configured {
		if from.SameTable(t) || !from.IsTable() && t.Contains(from) {
			own = &t
		} else if !from.Contains(t) {
			file.Sinks = append(file.Sinks, t.Config)
		}
	}
	f.settings.file = &file
	choice := replay.StageChoice(f.stages)
	f.settings.staged = own == nil && choice == replay.SkipStages || own != nil && !own.Raw() && choice != replay.RunStages

	s, err := f.settings.load()
	switch {
	case err != nil:
		return nil, from, nil, err
	case len(s.AllSinks()) == 0:
		return nil, from, nil, usagef("--sink is required: say where the archive goes, or give --sink - to print it")
	case slices.ContainsFunc(destinations.Targets(s.File), from.Contains):
		return nil, from, nil, pipeline.ErrSinkInArchive
	}
	return s, from, own, nil
}

// resolveArchive gives an archive the options with which the configured sinks reach the same place.
func resolveArchive(configured []destinations.Target, url string) (destinations.Target, error) {
	from, err := destinations.Resolve(config.Sink{URL: spec.Secret(url)})
	switch {
	case from.IsTable():
		return resolveTable(configured, url)
	case errors.Is(err, destinations.ErrNoScheme):
		return from, usagef("the archive is no file or folder that exists: check the path, or give a URL such as s3://BUCKET/PREFIX")
	case from.Kind != object.KindFile && from.Kind != object.KindS3:
		return from, usagef("the archive's URL must be file:DIR or s3://BUCKET/PREFIX, or that of an Iceberg table, such as iceberg+file:DIR")
	case err != nil:
		return from, usagef("the archive's URL %w", err)
	}
	for _, t := range configured {
		if t.Address.Kind == from.Kind && t.Address.Bucket == from.Address.Bucket {
			from.Config.Access = t.Config.Access
		}
	}
	return from, nil
}

type replayResult struct {
	replay.Totals
	Duplicates int64 `json:"duplicates,omitempty"` // of those replayed, counted for each sink
	DryRun     bool  `json:"dryRun"`
}

func (r replayResult) String() string {
	verb := "Replayed"
	if r.DryRun {
		verb = "Would replay"
	}
	text := fmt.Sprintf("%s %s from %s; %d skipped; %d failed%s.\n",
		verb, logging.Count(r.Replayed, "document"), logging.Count(r.Files, "file"), r.Skipped, r.Failed, unconfirmed(r.Unconfirmed))
	text += alreadyStored(r.Duplicates)
	if r.FilesSkipped > 0 {
		text += fmt.Sprintf("Left out %s that cannot match --since, --until or --queue.\n", logging.Count(r.FilesSkipped, "file"))
	}
	return text
}

// alreadyStored is the line of a summary for the documents that a sink left out.
func alreadyStored(count int64) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("Skipped %s that the sink already had.\n", logging.Count(count, "duplicate"))
}

// unconfirmed is the part of a summary for what was being written when a replay ended.
func unconfirmed(count int64) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("; %d unconfirmed", count)
}

func (r replayResult) incomplete() (err error) {
	if r.Unreadable > 0 {
		err = fmt.Errorf("%s could not be read in full", logging.Count(r.Unreadable, "file"))
	}
	if r.Failed > 0 {
		err = errors.Join(err, fmt.Errorf("%s could not be stored", logging.Count(r.Failed, "document")))
	}
	return err
}
