package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/internal/toolbox/send"
)

type sendFlags struct {
	settings          *settingFlags
	message           send.Flags
	file, contentType string
	backfill          backfillFlags
}

func (a *app) sendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send QUEUE [BODY]",
		Short: "Send a message, or one for each line of a file",
		Long: `Sends BODY as one message. With no BODY, sends each line of --file or of stdin
that is not blank. A QUEUE is a name, a URL or an ARN.

A file is checked whole before anything is sent; a pipe is sent as it comes, up
to its first bad line. After a failure or an interrupt, the report says which
lines were sent, which were not, and which are unknown.

A FIFO queue needs --group or --group-from. To keep its order through a failure,
a group sends one message at a time, so many groups are faster than one.

With --objects, sends an S3 event notification for each object that a bucket
already holds, so that a capture with --unwrap s3-event reads them too.`,
		Example: `  source-sqs send orders '{"id":1}' --routing-key order.created
  source-sqs send orders --file orders.jsonl --attribute attempt:Number=1
  jq -c '.[]' payments.json | source-sqs send payments.fifo --group-from /customer/id
  source-sqs send logs --objects s3://my-logs/AWSLogs/ --since 30d --dry-run`,
	}
	f, flags := &sendFlags{settings: a.addSettingFlags(cmd)}, cmd.Flags()
	flags.StringVar(&f.file, "file", "", "send each line of this `FILE`, or of stdin for -")
	flags.StringVar(&f.message.RoutingKey, "routing-key", "", "the `KEY` for the routingKey attribute")
	flags.StringVar(&f.contentType, "content-type", "", "the `TYPE` for the contentType attribute, or '' for none (default: application/json\nif the first message starts with { or [, and otherwise text/plain)")
	flags.StringArrayVar(&f.message.Attributes, "attribute", nil, "an attribute, as `NAME[:TYPE]=VALUE`; TYPE is String, Number, or Binary in base64; repeatable")
	durationVar(flags, &f.message.Delay, "delay", 0, "hide each message for this `DURATION`, up to 15m, on a standard queue (default: the queue's delay)")
	flags.StringVar(&f.message.Group, "group", "", "the group `ID` of every message")
	flags.StringVar(&f.message.GroupFrom, "group-from", "", "take each group from this JSON `POINTER` into the body, such as /customer/id")
	flags.StringVar(&f.message.DedupID, "dedup-id", "", "the deduplication `ID` of a single message (default: a new one for each)")
	flags.StringVar(&f.message.DedupFrom, "dedup-from", "", "take each deduplication ID from this JSON `POINTER` into the body")
	flags.BoolVar(&f.message.DedupContent, "dedup-content", false, "make each deduplication ID from the body, so that SQS drops repeats")

	f.backfill.add(cmd)

	cmd.Args = f.check
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.send(cmd, f, args[0], args[1:]) }
	return cmd
}

func (f *sendFlags) check(cmd *cobra.Command, args []string) error {
	if err := refuseEmpty(cmd, "file", "objects", "routing-key", "group", "group-from", "dedup-id", "dedup-from"); err != nil {
		return err
	}
	if err := f.backfill.check(cmd, len(args) > 1 || f.file != ""); err != nil {
		return err
	}
	f.message.Objects = f.backfill.url != ""
	switch {
	case len(args) == 0:
		return usagef("name a queue")
	case len(args) > 2:
		return usagef("unexpected argument %.40q: put quotes around a BODY that has spaces", args[2])
	case len(args) == 1 && f.file == "" && !f.message.Objects && logging.IsTerminal(os.Stdin):
		return usagef("give a BODY or --file, or pipe lines in; to type them, give --file -")
	case len(args) == 1:
		return nil
	case f.file != "":
		return usagef("give a BODY or --file, not both")
	case args[1] == "":
		return usagef("the BODY is empty, which SQS refuses")
	case args[1] == "-":
		return usagef("to read stdin, leave the BODY out or give --file -")
	}
	return nil
}

func (a *app) send(cmd *cobra.Command, f *sendFlags, queue string, body []string) error {
	if err := checkQueue(queue); err != nil {
		return err
	}
	if cmd.Flags().Changed("content-type") {
		f.message.ContentType = &f.contentType
	}
	s, err := f.settings.load(queue)
	if err != nil {
		return err
	}
	name := sqsmodel.Identify(s.Bindings[0].QueueURL).Name
	template, err := send.NewTemplate(f.message, sqsmodel.IsFIFO(name))
	if err != nil {
		return usageError{err}
	}
	if err := cmp.Or(f.settings.checkRegionFlag(s), f.settings.checkManaged(cmd.Context(), s, queue)); err != nil {
		return err
	}

	var input *send.Input
	switch {
	case f.message.Objects:
		return a.sendObjects(cmd, &f.backfill, s, template, name)
	case len(body) > 0:
		input = template.Body(body[0])
	case f.file == "" || f.file == "-":
		input = template.Lines(os.Stdin)
	default:
		file, err := os.Open(f.file)
		if err != nil {
			return fmt.Errorf("cannot read --file: %w", err)
		}
		defer func() { _ = file.Close() }()
		input = template.Lines(file)
	}

	began := time.Now()
	report, err := a.sendInput(cmd, s, input)
	switch {
	case errors.Is(err, send.ErrSeveral):
		return usageError{send.ErrSeveral}
	case errors.As(err, new(usageError)):
		return err
	}
	if len(report.RepeatedLines) > 0 {
		a.log.WithField("queue", name).WithField("lines", report.RepeatedLines.String()).Warn("The queue may have some lines twice, since they were sent again after a call with an unknown outcome")
	}
	return cmp.Or(err, a.show(cmd, sendResult{Queue: name, Report: report, elapsed: time.Since(began)}))
}

func (a *app) sendInput(cmd *cobra.Command, s *settings, input *send.Input) (send.Report, error) {
	ctx := cmd.Context()
	if errs := input.Check(ctx); len(errs) > 0 {
		return send.NothingSent(), a.logAllButLast(errs)
	}
	sender, err := a.openSender(ctx, s)
	if err != nil {
		return send.NothingSent(), err
	}
	if typed := cmd.Flag("file").Value.String() == "-" && logging.IsTerminal(os.Stdin); !typed { // a live line would erase the typing
		defer logging.ShowLive(a.log, sendProgress(sender, input.Total()))()
	}
	return sender.Send(ctx, input)
}

func (a *app) openSender(ctx context.Context, s *settings) (*send.Sender, error) {
	streams, err := s.Streams()
	if err != nil {
		return nil, err
	}
	client, err := s.ClientFor(ctx, s.Bindings[0])
	if err != nil {
		return nil, err
	}
	queueURL, err := sqsapi.ResolveTarget(ctx, client, s.Bindings[0].QueueURL)
	if err != nil {
		return nil, err
	}
	return send.New(client, queueURL, streams, a.log), nil
}
