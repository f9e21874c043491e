package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"source-sqs/internal/pipeline"
)

type captureFlags struct {
	settings *settingFlags
	watch    *watchFlags
	consent  *confirmation
	options  pipeline.CaptureOptions
}

func (a *app) captureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture [QUEUE...] --sink URL",
		Short: "Move messages from queues to a sink",
		Long: `Writes each message to the sink as a JSON document, and then DELETES it from its
queue. Other consumers of the queue will not see it. A QUEUE is a name, a URL or
an ARN; with none and no --queue-prefix, the bindings in the --config file are
captured.

Messages that --filter drops are deleted too, so on a terminal that flag asks first.

Repeat --sink to write to several sinks: a message is deleted once all of them have
it. In a --config file, each of the sinks may have its own name, queues, filter,
transform and format.

With --sink -, documents go to stdout, one per line. A message is deleted once its
line is synced to a file, or a pipe's reader has taken it and is still there a
moment later. A stdout that is closed or is /dev/null is refused.

Unless a flag ends it, a capture runs until SIGINT, SIGTERM or SIGHUP. It then
finishes what it can and releases the rest; a second signal ends it at once.`,
		Example: `  source-sqs capture orders --sink - --drain >> orders.jsonl
  source-sqs capture orders payments.fifo --sink file:archive --gzip --timeout 5m
  source-sqs capture orders --sink opensearch+https://search.example.com/orders --dlq s3://letters/orders
  source-sqs capture trail --sink file:events --unwrap s3-event --payload-bucket org-trail --split .Records --key .eventID
  source-sqs capture orders --sink file:archive --sink https://hooks.example.com/orders
  source-sqs capture --config capture.yaml
  source-sqs capture arn:aws:sqs:us-east-1:123456789012:orders --sink - --max-messages 10`,
	}
	f, flags := &captureFlags{settings: a.addSettingFlags(cmd).withBindings().withSink().withDeadLetters(), watch: addWatchFlags(cmd), consent: a.addConfirmation(cmd)}, cmd.Flags()
	flags.BoolVar(&f.options.Drain, "drain", false, "stop once the queues are empty")
	flags.IntVar(&f.options.MaxMessages, "max-messages", 0, "stop after `N` messages")
	durationVar(flags, &f.options.Timeout, "timeout", 0, "stop after capturing for this `DURATION`, such as 30s or 5m")

	cmd.Args = f.check
	cmd.RunE = func(cmd *cobra.Command, queues []string) error {
		return a.capture(cmd.Context(), f, queues)
	}
	return cmd
}

func (f *captureFlags) check(cmd *cobra.Command, _ []string) error {
	if cmd.Flags().Changed("timeout") && f.options.Timeout <= 0 {
		return usagef("--timeout must be longer than 0s")
	}
	return atLeastOne(cmd, "max-messages")
}

func (a *app) capture(ctx context.Context, f *captureFlags, queues []string) error {
	s, err := f.settings.load(queues...)
	if err == nil {
		err = a.logDisabled(s)
	}
	switch {
	case err != nil:
		return err
	case len(s.Bindings) == 0 && f.settings.config != "":
		return usagef("name at least one queue: %s has no bindings", f.settings.config)
	case len(s.Bindings) == 0:
		return usagef("name at least one queue")
	case len(s.AllSinks()) == 0:
		return usagef("--sink is required: a capture empties its queues, so say where the messages go")
	}
	if f.settings.bindings.filter != "" && f.consent.onTerminal() {
		const effect = "A capture deletes the messages that --filter drops, and stores them nowhere. To take only some messages and leave the rest, use peek or redrive"
		if err := f.consent.require(effect, "Continue?"); err != nil {
			return err
		}
	}
	watcher, err := a.watch(f.watch)
	if err != nil {
		return err
	}
	defer watcher.stop()

	return a.runCapture(ctx, s, f.options, watcher)
}

func (a *app) runCapture(ctx context.Context, s *settings, options pipeline.CaptureOptions, watcher *watcher) error {
	options.OnQueuesReady, options.Watched = watcher.awaitSinks, watcher.server != nil
	c, err := s.Build(ctx, options)
	if err != nil {
		if ctx.Err() != nil {
			return nil // stopped before anything was received
		}
		return err
	}
	watcher.follow(c.Status)
	began := time.Now()
	err = c.Run(ctx)
	watcher.stop()
	c.Status.Snapshot().LogSummary(a.log, time.Since(began))
	return err
}
