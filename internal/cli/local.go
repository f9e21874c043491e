package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqs/sqsmodel"
)

type localFlags struct {
	listen     string
	queues     []string
	recordings []string
	options    localsqs.Options
}

func (a *app) localCommand() *cobra.Command {
	f := &localFlags{}
	cmd := &cobra.Command{
		Use:   "local",
		Short: "Run the embedded SQS server",
		Long: `Serves SQS's JSON protocol until a signal stops it, and prints its URL once it is
ready. It is for trials and tests: it keeps messages in memory only, and accepts
any credentials or none. GET /healthz answers 200 for health checks, and
LOG_LEVEL=debug logs each request.

Each --queue makes an empty queue. A name that ends in .fifo makes a FIFO queue.

Each --load makes a queue from a file that record wrote. Its messages keep their
IDs, times and attributes, however old they are. It also takes the output of
aws sqs receive-message, and names that queue after the file.`,
		Example: `  source-sqs local --listen 127.0.0.1:9324
  source-sqs local --queue orders --queue payments.fifo
  source-sqs local --listen :0 --load orders.jsonl --load payments.jsonl`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveLocal(cmd, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9324", "the `ADDRESS` to serve on; no host means loopback, and port 0 a free port")
	flags.StringArrayVar(&f.queues, "queue", nil, "make an empty queue with this `NAME`; may be repeated")
	flags.StringArrayVar(&f.recordings, "load", nil, "make a queue from the recording in `FILE`; may be repeated")
	flags.StringVar(&f.options.Region, "region", "us-east-1", "the `REGION` in the queues' ARNs")
	return cmd
}

func (f *localFlags) check() error {
	if err := checkListen(f.listen); err != nil {
		return err
	}
	for _, name := range f.queues {
		if !sqsmodel.ValidName(name) {
			return usagef("--queue must be a name of %s, not %q", sqsmodel.NameRule, name)
		}
	}
	return nil
}

func (a *app) serveLocal(cmd *cobra.Command, f *localFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	if a.log.IsLevelEnabled(logrus.DebugLevel) {
		f.options.LogRequest = a.logLocalRequest
	}
	f.options.Seed = rand.Uint64() // with a fixed seed, new messages could reuse the IDs in a recording
	server := localsqs.New(f.options)
	defer server.Close()
	for _, path := range f.recordings {
		if err := a.loadRecording(server, path); err != nil {
			return err
		}
	}
	// Recordings come first, so that a queue named by both flags keeps its recorded messages and settings.
	for _, name := range f.queues {
		if _, err := server.CreateQueue(name, nil); err != nil {
			return err
		}
	}
	url, err := server.Listen(f.listen)
	if err != nil {
		return err
	}
	if err := a.show(cmd, listening{url}); err != nil {
		return err
	}
	a.log.WithField("endpoint", url).Info("Serving SQS; reach it with --endpoint and any access key")
	<-cmd.Context().Done()
	return nil
}

func (a *app) loadRecording(server *localsqs.Server, path string) error {
	recording, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read --load: %w", err)
	}
	defer func() { _ = recording.Close() }()
	url, err := server.Load(recording, path)
	if err != nil {
		return fmt.Errorf("loading %s: %w", path, err)
	}
	a.log.WithField("file", path).WithField("queue", sqsmodel.Identify(url).Name).Info("Loaded a recording")
	return nil
}

func (a *app) logLocalRequest(r localsqs.RequestLogEntry) {
	fields := logrus.Fields{"action": r.Action, "status": r.Status, "duration": r.Duration.Round(time.Microsecond)}
	if r.Queue != "" {
		fields["queue"] = r.Queue
	}
	if r.ErrorCode != "" {
		fields["code"] = r.ErrorCode
	}
	a.log.WithFields(fields).Debug("Served a request")
}

type listening struct {
	Endpoint string `json:"endpoint"`
}

func (l listening) String() string { return l.Endpoint + "\n" }
