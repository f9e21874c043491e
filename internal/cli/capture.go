package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/status"
)

type captureFlags struct {
	settings    *settingFlags
	watch       *watchFlags
	drain       bool
	maxMessages int
	timeout     time.Duration
}

func (a *app) captureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture [QUEUE...] --sink URL",
		Short: "Move messages from queues to a sink",
		Long: `Writes each message to the sink as a JSON document, and then DELETES it from its
queue. Other consumers of the queue will not see it. A QUEUE is a name, a URL or
an ARN; with none, the bindings in the --config file are captured.

With --sink -, documents go to stdout, one on a line. A document counts as durable
once it is written, and synced if stdout is a file. What a pipe's reader leaves
unread is lost, so take a sample with --max-messages, not with head.

Unless a flag ends it, a capture runs until SIGINT, SIGTERM or SIGHUP. It then
finishes what it can and releases the rest; a second signal ends it at once.`,
		Example: `  source-sqs capture orders --sink - --drain >> orders.jsonl
  source-sqs capture orders payments.fifo --sink file:archive --gzip --timeout 5m
  source-sqs capture orders --sink opensearch+https://search.example.com/orders --dlq s3://letters/orders
  source-sqs capture --config capture.yaml
  source-sqs capture arn:aws:sqs:us-east-1:123456789012:orders --sink - --max-messages 10`,
	}
	f, flags := &captureFlags{settings: addSettingFlags(cmd).withBindings().withSink(), watch: addWatchFlags(cmd)}, cmd.Flags()
	flags.BoolVar(&f.drain, "drain", false, "stop once the queues are empty")
	flags.IntVar(&f.maxMessages, "max-messages", 0, "stop after `N` messages")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop after capturing for this `DURATION`, such as 30s or 5m")

	cmd.Args = f.check
	cmd.RunE = func(cmd *cobra.Command, queues []string) error {
		return a.capture(cmd.Context(), f, queues, cmd.OutOrStdout())
	}
	return cmd
}

func (f *captureFlags) check(cmd *cobra.Command, _ []string) error {
	switch {
	case cmd.Flags().Changed("max-messages") && f.maxMessages < 1:
		return usagef("--max-messages must be 1 or more")
	case cmd.Flags().Changed("timeout") && f.timeout <= 0:
		return usagef("--timeout must be longer than 0s")
	}
	return nil
}

func (a *app) capture(ctx context.Context, f *captureFlags, queues []string, out io.Writer) error {
	s, err := f.settings.load(queues...)
	if err == nil {
		err = a.noteDisabled(s)
	}
	switch {
	case err != nil:
		return err
	case len(s.Bindings) == 0 && f.settings.config != "":
		return usagef("name at least one queue: %s has no bindings", f.settings.config)
	case len(s.Bindings) == 0:
		return usagef("name at least one queue")
	case s.Sink.URL == "":
		return usagef("--sink is required: a capture empties its queues, so say where the messages go")
	}
	streams, err := a.monitor(s)
	if err != nil {
		return err
	}
	watcher, err := a.watch(f.watch)
	if err != nil {
		return err
	}
	defer watcher.stop()

	var to *outlet
	client, err := a.prepare(ctx, s)
	if err == nil {
		to, err = a.openSink(ctx, s, sinkOptions{
			stdout: out, streams: streams, patience: f.timeout, failing: watcher.awaitSink(s), limitRejections: true,
		})
	}
	if err != nil {
		if ctx.Err() != nil {
			return nil // stopped before anything was received
		}
		return err
	}
	if f.timeout > 0 {
		// The clock starts only now, so that it cannot turn a failure to connect into a success.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	options := capture.Options{
		Bindings: s.Bindings, S3: s.signed.Payloads(), // prepare has signed in
		Drain: f.drain, MaxMessages: f.maxMessages, Streams: streams, Log: a.log,
	}
	run := status.Run{
		Engine: capture.New(client, to.sink, options), Sink: to.batcher, DeadLetters: to.letters, Streams: streams,
		Pipeline: s.Pipeline, Drain: f.drain, MaxMessages: f.maxMessages, Stopping: ctx.Done(),
	}
	watcher.follow(run)
	began := time.Now()
	err = run.Engine.Run(ctx)
	watcher.stop()
	a.summarizeRun(run, time.Since(began))
	cutShort := err == nil && f.drain && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if trouble := run.SinkTrouble(); cutShort && trouble != nil {
		return fmt.Errorf("--timeout ended the drain while writes were failing: %w", trouble)
	}
	return err
}

// monitor sets up Data Streams.
func (a *app) monitor(s *settings) (*dsm.Monitor, error) {
	options, err := dsm.Configure(s.DataStreams, os.Getenv)
	if err != nil {
		return nil, err
	}
	options.Log = a.log
	return dsm.New(options), nil
}

// prepare fails fast on a wrong endpoint, which the engine would wait out as an outage.
func (a *app) prepare(ctx context.Context, s *settings) (*sqs.Client, error) {
	client, err := s.client(ctx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.resolve(ctx, client)...); err != nil {
		return nil, err
	}
	_, err = a.validate(ctx, client, s.Bindings)
	return client, err
}
