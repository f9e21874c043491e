package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"source-sqs/discover"
	"source-sqs/internal/config"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/logging"
	"source-sqs/internal/pipeline"
	"source-sqs/spec"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See the whole job on an embedded server, with no account",
		Long: `Starts an SQS server on loopback, fills standard and FIFO queues, discovers and
captures them, and checks that they end empty. One queue's batch of events is
split, filtered and transformed. It reads no AWS settings.

With --listen it keeps traffic flowing until it is stopped, with an occasional
rejection and outage, and serves the status page.`,
		Example: `  source-sqs demo
  source-sqs demo | jq ._meta
  source-sqs demo --listen 127.0.0.1:9090`,
		Args: noArguments,
	}
	watch := addWatchFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.demo(cmd, watch) }
	return cmd
}

type demoQueue struct {
	name     string
	messages []localsqs.Message
	stages   spec.Binding // without its queue
}

func demoQueues() []demoQueue {
	return []demoQueue{
		{
			name: "clicks",
			messages: []localsqs.Message{{Body: `{"site": "shop", "events": [
				{"page": "/teapots", "email": "ada@example.com"},
				{"page": "/health", "email": "probe@example.com", "test": true},
				{"page": "/kettles", "email": "grace@example.com"}]}`}},
			stages: spec.Binding{Split: ".events", Filter: ".test != true", Transform: ".email |= sha256"},
		},
		{name: "orders", messages: []localsqs.Message{
			{Body: `{"order": 1001, "item": "teapot", "total": 24.50}`},
			{
				Body:       `{"order": 1002, "item": "kettle", "total": 39.00}`,
				Attributes: map[string]localsqs.Attribute{"channel": {DataType: "String", StringValue: "web"}},
			},
			{Body: "A body that is not JSON is kept whole."},
		}},
		{name: "payments.fifo", messages: []localsqs.Message{
			{GroupID: "order-1001", Body: `{"order": 1001, "status": "authorized"}`},
			{GroupID: "order-1002", Body: `{"order": 1002, "status": "declined"}`},
			{GroupID: "order-1001", Body: `{"order": 1001, "status": "settled"}`},
		}},
	}
}

func (a *app) demo(cmd *cobra.Command, watch *watchFlags) error {
	server := localsqs.New(localsqs.Options{})
	defer server.Close()
	endpoint, err := server.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	a.log.WithField("endpoint", endpoint).Info("Started an SQS server")
	if watch.listen != "" {
		return a.liveDemo(cmd.Context(), watch, server, endpoint)
	}

	queues := demoQueues()
	for _, q := range queues {
		if _, err := server.CreateQueue(q.name, nil); err != nil {
			return err
		}
		if err := server.Send(q.name, q.messages...); err != nil {
			return err
		}
		a.log.WithField("queue", q.name).WithField("count", len(q.messages)).Info("Sent messages")
	}

	if err := a.captureDemo(cmd.Context(), endpoint, queues, cmd.OutOrStdout()); err != nil {
		return err
	}

	for _, q := range queues {
		if left := server.Depth(q.name); left != (localsqs.Depth{}) {
			return fmt.Errorf("the capture ended with %s left in %s", logging.Count(left.Visible+left.InFlight, "message"), q.name)
		}
		a.log.Infof("%s is empty", q.name)
	}
	a.log.Info("To capture a queue of your own, see source-sqs capture --help")
	return nil
}

func demoEndpoint(url string) spec.Endpoint {
	return spec.Endpoint{
		Region:      "us-east-1",
		Credentials: &spec.Credentials{AccessKeyID: "demo", SecretAccessKey: "demo"},
		Advanced:    spec.Advanced{Endpoint: url},
	}
}

func (a *app) captureDemo(ctx context.Context, endpoint string, queues []demoQueue, out io.Writer) error {
	if logging.Discards(out) {
		out = io.Discard // the messages are only samples
	}
	file := config.File{Sink: config.Sink{URL: "-"}, Endpoint: demoEndpoint(endpoint)}
	p, err := pipeline.NewIsolated(file, pipeline.Options{Stdout: out, Log: a.log})
	if err != nil {
		return err
	}
	client, err := p.Client(ctx)
	if err != nil {
		return err
	}
	found, err := discover.Queues(ctx, client, "")
	if err != nil {
		return err
	}
	var messages int
	for _, b := range found {
		a.log.WithField("queue", b.Name).WithField("key", strings.Join(b.Key, ",")).Info("Discovered a queue")
		q := queues[slices.IndexFunc(queues, func(q demoQueue) bool { return q.name == b.Name })]
		binding := q.stages
		binding.QueueURL = b.Resource.QueueURL
		if binding.HasStages() {
			a.log.WithFields(logrus.Fields{"queue": q.name, "split": binding.Split, "filter": binding.Filter, "transform": binding.Transform}).Info("Added stages")
		}
		p.Bindings, messages = append(p.Bindings, binding), messages+len(q.messages)
	}
	// A drain would end with a long poll, to confirm that the queues are empty.
	c, err := p.Build(ctx, pipeline.CaptureOptions{MaxMessages: messages, NoRejections: true})
	if err != nil {
		return err
	}
	began := time.Now()
	err = c.Run(ctx)
	c.Status.Snapshot().LogSummary(a.log, time.Since(began))
	return err
}
