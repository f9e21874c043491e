package cli

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/sink/stdout"
	"source-sqs/spec"
)

type captureFlags struct {
	account     *account
	sink        string
	drain       bool
	maxMessages int
	timeout     time.Duration
}

func (a *app) captureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capture QUEUE... --sink URL",
		Short: "Move messages from queues to a sink",
		Long: `Writes each message to the sink as a JSON document, and then DELETES it from its
queue. Other consumers of the queue will not see it. A QUEUE is a name, a URL or
an ARN.

With --sink -, documents go to stdout, one on a line. A document counts as durable
once it is written, and synced if stdout is a file. What a pipe's reader leaves
unread is lost, so take a sample with --max-messages, not with head.

Unless a flag ends it, a capture runs until SIGINT or SIGTERM. It then finishes
what it can and releases the rest; a second signal ends it at once.`,
		Example: `  source-sqs capture orders --sink - --drain >> orders.jsonl
  source-sqs capture orders payments.fifo --sink - --timeout 5m >> both.jsonl
  source-sqs capture arn:aws:sqs:us-east-1:123456789012:orders --sink - --max-messages 10`,
	}
	f, flags := &captureFlags{account: addAccountFlags(cmd)}, cmd.Flags()
	flags.StringVar(&f.sink, "sink", "", "the `URL` to write documents to: - is stdout (required)")
	flags.BoolVar(&f.drain, "drain", false, "stop once the queues are empty")
	flags.IntVar(&f.maxMessages, "max-messages", 0, "stop after `N` messages")
	flags.DurationVar(&f.timeout, "timeout", 0, "stop after capturing for this `DURATION`, such as 30s or 5m")

	cmd.Args = f.check
	cmd.RunE = func(cmd *cobra.Command, queues []string) error {
		return a.capture(cmd.Context(), f, queues, cmd.OutOrStdout())
	}
	return cmd
}

func (f *captureFlags) check(cmd *cobra.Command, queues []string) error {
	switch {
	case len(queues) == 0:
		return usagef("name at least one queue")
	case f.sink == "":
		return usagef("--sink is required: a capture empties its queues, so say where the messages go")
	case f.sink != "-":
		return usagef("--sink must be -, for stdout")
	case cmd.Flags().Changed("max-messages") && f.maxMessages < 1:
		return usagef("--max-messages must be 1 or more")
	case cmd.Flags().Changed("timeout") && f.timeout <= 0:
		return usagef("--timeout must be longer than 0s")
	}
	return nil
}

func (a *app) capture(ctx context.Context, f *captureFlags, queues []string, out io.Writer) error {
	client, bindings, err := a.prepare(ctx, f.account, queues)
	if ctx.Err() != nil {
		return nil // stopped before anything was received
	}
	if err != nil {
		return err
	}
	if f.timeout > 0 {
		// The clock starts only now, so that it cannot turn a failure to connect into a success.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	streams, err := dsm.Configure(f.account.endpoint.DataStreams, os.Getenv)
	if err != nil {
		return err
	}
	streams.Log = a.log
	options := capture.Options{Bindings: bindings, Drain: f.drain, MaxMessages: f.maxMessages, Streams: dsm.New(streams)}
	return a.runEngine(ctx, client, stdout.New(out), options)
}

// prepare fails fast on a wrong endpoint, which the engine would wait out as an outage.
func (a *app) prepare(ctx context.Context, acc *account, queues []string) (*sqs.Client, []spec.Binding, error) {
	client, err := acc.client(ctx, queues...)
	if err != nil {
		return nil, nil, err
	}
	bindings, err := bind(ctx, client, queues)
	if err != nil {
		return nil, nil, err
	}
	_, err = a.validate(ctx, client, bindings)
	return client, bindings, err
}

// runEngine captures until the options or ctx say to stop, and sums up the run even if it failed.
func (a *app) runEngine(ctx context.Context, client *sqs.Client, sink capture.Sink, options capture.Options) error {
	options.Log = a.log
	engine, began := capture.New(client, sink, options), time.Now()
	err := engine.Run(ctx)
	a.summarize(engine.Stats(), options.Streams, time.Since(began))
	return err
}
