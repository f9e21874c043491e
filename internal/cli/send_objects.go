package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
	"source-sqs/internal/object"
	"source-sqs/internal/toolbox/send"
)

// backfillFlags choose the existing objects that send announces.
type backfillFlags struct {
	url, startAfter string
	since, until    timeFlag
	dryRun          bool

	address object.Address // set by check
}

func (f *backfillFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.url, "objects", "", "send an S3 notification for each object under this `URL`, as in s3://BUCKET/PREFIX")
	flags.Var(&f.since, "since", "with --objects, only those last modified at or after this `TIME`, or an age such as 3d")
	flags.Var(&f.until, "until", "with --objects, only those last modified before this `TIME`")
	flags.StringVar(&f.startAfter, "start-after", "", "with --objects, only those whose keys sort after this `KEY`, to resume")
	flags.BoolVar(&f.dryRun, "dry-run", false, "with --objects, print their count and size, and send nothing")
}

func (f *backfillFlags) check(cmd *cobra.Command, hasOtherInput bool) (err error) {
	if f.url == "" {
		for _, name := range []string{"since", "until", "start-after", "dry-run"} {
			if cmd.Flags().Changed(name) {
				return usagef("--%s applies only with --objects", name)
			}
		}
		return nil
	}
	switch f.address, err = object.ParseS3(f.url); {
	case hasOtherInput:
		return usagef("give only one of a BODY, --file and --objects")
	case err != nil || !strings.HasPrefix(strings.ToLower(f.url), "s3://"):
		return usagef("--objects must name a bucket, as in s3://BUCKET/PREFIX")
	case !f.until.IsZero() && !f.since.Before(f.until.Time):
		return usagef("--since must be before --until")
	case f.startAfter != "" && !strings.HasPrefix(f.startAfter, f.address.Prefix):
		return usagef("--start-after must be a whole key, which begins with the prefix of --objects")
	}
	return nil
}

func (a *app) sendObjects(cmd *cobra.Command, f *backfillFlags, s *settings, template *send.Template, queue string) error {
	ctx, stopListing := context.WithCancel(cmd.Context())
	defer stopListing()
	bucket, err := s.PayloadBucket(ctx, f.address.Bucket)
	if err != nil {
		return err
	}
	backfill := &send.Backfill{Bucket: bucket, Prefix: f.address.Prefix, StartAfter: f.startAfter, Since: f.since.Time, Until: f.until.Time}
	if f.dryRun {
		stop := logging.ShowLive(a.log, func(time.Time) string { return "listed " + describeTally(backfill.Tally()) })
		err := backfill.Count(ctx)
		if stop(); err != nil {
			return err
		}
		return a.show(cmd, backfillPlan{Queue: queue, DryRun: true, Tally: backfill.Tally()})
	}

	sender, err := a.openSender(ctx, s)
	if err != nil {
		return err
	}
	began, progress := time.Now(), sendProgress(sender, 0)
	stop := logging.ShowLive(a.log, func(now time.Time) string { return progress(now) + "; listed " + describeTally(backfill.Tally()) })
	report, err := sender.Send(ctx, template.Objects(ctx, backfill))
	stop()

	result := backfillResult{sendResult: sendResult{Queue: queue, Report: send.Report{Sent: report.Sent}, elapsed: time.Since(began)}, Tally: backfill.Tally()}
	if err != nil {
		result.Resume = &resumePoint{StartAfter: cmp.Or(report.SentThrough, f.startAfter), Since: f.since.Time, Until: f.until.Time}
	} else if report.Sent == 0 {
		a.log.Warn("There was no object to announce: check the prefix, which is case-sensitive, and any --since and --until")
	}
	if len(report.RepeatedLines) > 0 {
		a.log.WithField("queue", queue).Warn("The queue may have some notifications twice, since they were sent again after a call with an unknown outcome")
	}
	return cmp.Or(err, a.show(cmd, result))
}

func describeTally(t send.Tally) string {
	text := logging.Count(t.Objects, "object") + " of " + humanize.IBytes(uint64(t.Bytes))
	if t.Skipped > 0 {
		text += fmt.Sprintf(", and skipped %d", t.Skipped)
	}
	return text
}

type backfillPlan struct {
	Queue  string `json:"queue"`
	DryRun bool   `json:"dryRun"`
	send.Tally
}

func (p backfillPlan) String() string {
	return fmt.Sprintf("Listed %s. Nothing was sent to %s.\n", describeTally(p.Tally), logging.Printable(p.Queue))
}

type backfillResult struct {
	sendResult
	send.Tally
	Resume *resumePoint `json:"resume,omitempty"` // absent if all were sent
}

func (r backfillResult) String() string {
	text := r.sendResult.String() + "Listed " + describeTally(r.Tally) + ".\n"
	if r.Resume != nil {
		text += "To resume, run the command again" + r.Resume.flags() + "\n"
	}
	return text
}

// A resumePoint has the period too, since an age would mean a later time in the next run.
type resumePoint struct {
	StartAfter string    `json:"startAfter"`
	Since      time.Time `json:"since,omitzero"`
	Until      time.Time `json:"until,omitzero"`
}

func (p resumePoint) flags() (text string) {
	key := p.StartAfter
	if end := strings.IndexFunc(key, func(c rune) bool { return !unicode.IsPrint(c) }); end >= 0 {
		key = key[:end] // which can be typed, and sorts earlier
	}
	if key != "" {
		text += " --start-after '" + strings.ReplaceAll(key, "'", `'\''`) + "'"
	}
	if !p.Since.IsZero() {
		text += " --since " + p.Since.UTC().Format(time.RFC3339Nano)
	}
	if !p.Until.IsZero() {
		text += " --until " + p.Until.UTC().Format(time.RFC3339Nano)
	}
	if text == "" {
		return "."
	}
	return " with" + text
}
