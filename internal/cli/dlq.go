package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/deadletter"
	"source-sqs/internal/logging"
	"source-sqs/internal/object"
)

const dlqURLHelp = `

The URL is s3://BUCKET/PREFIX or file:DIR, or names one file in either. With
--config it may be left out, and the file's dlq options apply. A file that cannot
be read is named and skipped, and the exit status is then 1.`

func (a *app) dlqCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dlq",
		Short: "List, show and replay dead letters",
		Long: `A dead letter is a document that a sink or a stage rejected, kept with the reason.
These commands read those of capture --dlq, and those of Data Prepper.`,
		Example: `  source-sqs dlq list s3://letters/orders
  source-sqs dlq show file:letters
  source-sqs dlq replay file:letters --sink opensearch+https://search.example.com/orders --remove`,
		Args:                       noArguments,
		SuggestionsMinimumDistance: 2,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.dlqListCommand(), a.dlqShowCommand(), a.dlqReplayCommand())
	return cmd
}

// addLetterFlags gives a command the flags and the argument that say where dead letters are.
func (a *app) addLetterFlags(cmd *cobra.Command) *settingFlags {
	f := a.addSettingFlags(cmd)
	cmd.Flags().Lookup("region").Usage = "the bucket's `REGION` (default: the file's dlq.region, or the one that S3 names)"
	cmd.Flags().Lookup("endpoint").Usage = "the `URL` of an AWS emulator: for the bucket, and for a replay's\nS3 or SQS sink unless that has its own (default: AWS_ENDPOINT_URL, or AWS)"
	cmd.Args = func(_ *cobra.Command, args []string) (err error) {
		switch {
		case len(args) > 1:
			return usagef("unexpected argument %q", args[1])
		case len(args) == 1 && args[0] == "":
			return usagef("the URL is empty")
		case len(args) == 1:
			config.DLQ{URL: localURL(args[0])}.Check(func(_, text string) { err = usagef("the URL %s", text) })
		}
		return err
	}
	return f
}

// loadForLetters is load, with the URL in args, if there is one, as the dead-letter store.
func (f *settingFlags) loadForLetters(args []string) (*settings, error) {
	var named config.DLQ
	if len(args) > 0 {
		named.URL = localURL(args[0])
	}
	if named.Address().Kind == object.KindS3 {
		f.dlq = named.URL // this keeps the file's options for a bucket
	}
	// --region applies only to the bucket, so the sink keeps the capture's region. --endpoint applies to both.
	bucket := connect.Access{Region: f.region, Endpoint: f.endpoint}
	f.region = ""
	s, err := f.load()
	switch {
	case err != nil:
		return nil, err
	case named.Address().Kind == object.KindFile:
		s.DLQ = named
	case s.DLQ == (config.DLQ{}):
		return nil, usagef("say where the dead letters are: give a URL, or a --config file that has a dlq")
	}
	s.DLQ.Region, s.DLQ.Endpoint = cmp.Or(bucket.Region, s.DLQ.Region), cmp.Or(bucket.Endpoint, s.DLQ.Endpoint)
	s.Region = cmp.Or(s.Region, s.QueuesRegion(), bucket.Region)
	return s, nil
}

// missed returns an error if there were letters that the walk did not see.
func missed(w *deadletter.Walk) error {
	if w.Unreadable > 0 {
		return errors.Join(w.Unlisted, fmt.Errorf("%s could not be read", logging.Count(w.Unreadable, "file")))
	}
	return w.Unlisted
}
