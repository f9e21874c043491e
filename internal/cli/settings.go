package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/spf13/cobra"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/config/schema"
	"source-sqs/internal/sqs/queueurl"
	"source-sqs/spec"
)

// defaultPipeline names a run that has no queue to be named after.
const defaultPipeline = "source-sqs"

// settingFlags are the flags that stand for fields of the configuration file.
type settingFlags struct {
	cmd                               *cobra.Command
	config, region, endpoint, profile string
	sink, dlq, pipeline               string
	gzip                              bool
	maxRetries                        int
	bindings                          bindingFlags
}

// addSettingFlags gives a command the flags of all those that call AWS.
func addSettingFlags(cmd *cobra.Command) *settingFlags {
	f, flags := &settingFlags{cmd: cmd}, cmd.Flags()
	flags.StringVar(&f.config, "config", "", "a JSON or YAML `FILE` of settings, or a Flow catalog; flags beat it")
	flags.StringVar(&f.region, "region", "", "the queues' `REGION` (default: AWS_REGION, the profile's, or a queue URL's)")
	flags.StringVar(&f.endpoint, "endpoint", "", "the `URL` of a VPC endpoint, or of a server that stands in for AWS (default: AWS_ENDPOINT_URL, or AWS)")
	flags.StringVar(&f.profile, "profile", "", "the `NAME` of an AWS profile (default: AWS_PROFILE)")
	return f
}

// withSink adds the flags of a command that has a sink.
func (f *settingFlags) withSink() *settingFlags {
	flags := f.cmd.Flags()
	flags.StringVar(&f.sink, "sink", "", "the `URL` that documents go to: - (stdout), file:DIR, s3://BUCKET/PREFIX,\nopensearch+http(s)://HOST/INDEX, http(s)://HOST/PATH or sqs:QUEUE")
	flags.StringVar(&f.dlq, "dlq", "", "the `URL` that rejected documents go to: s3://BUCKET/PREFIX or file:DIR")
	flags.BoolVar(&f.gzip, "gzip", false, "compress files, or requests over HTTP")
	flags.IntVar(&f.maxRetries, "max-retries", 0, "count a document as rejected after `N` retries (default: retry without end)")
	flags.StringVar(&f.pipeline, "pipeline", "", "the `NAME` in dead letters and metrics (default: the first queue's)")
	return f
}

// settings are the configuration file with the flags laid over it. What both leave out, the environment gives.
type settings struct {
	config.File
	profile string
	signed  *connect.Account // nil until something needs AWS
}

// load reads the settings, and calls no server. Queues, if there are any, replace the file's bindings.
func (f *settingFlags) load(queues ...string) (*settings, error) {
	s := &settings{profile: f.profile}
	if f.cmd.Flags().Changed("config") {
		if f.config == "" {
			return nil, usagef("--config must name a file")
		}
		var err error
		if s.File, err = config.Load(f.config, os.Getenv); err != nil {
			return nil, err
		}
	}
	if len(queues) > 0 {
		s.Bindings, s.Disabled = rebind(s.Bindings, queues), 0
	}
	f.override(&s.File)
	if err := f.bindings.override(s.Bindings); err != nil {
		return nil, err
	}
	if err := f.check(s.File); err != nil {
		return nil, err
	}
	if len(s.Bindings) > 0 {
		s.Pipeline = cmp.Or(s.Pipeline, queueurl.Identify(s.Bindings[0].QueueURL).Name)
	}
	s.Pipeline = cmp.Or(s.Pipeline, defaultPipeline)
	return s, nil
}

func (f *settingFlags) override(file *config.File) {
	file.Region = cmp.Or(f.region, file.Region)
	file.Advanced.Endpoint = cmp.Or(f.endpoint, file.Advanced.Endpoint)
	file.Pipeline = cmp.Or(f.pipeline, file.Pipeline)
	file.Sink.URL = cmp.Or(spec.Secret(f.sink), file.Sink.URL)
	if f.dlq != "" {
		file.DLQ.URL, file.DLQ.Bucket, file.DLQ.KeyPathPrefix = f.dlq, "", ""
	}
	if f.cmd.Flags().Changed("gzip") {
		file.Sink.Gzip = f.gzip
	}
	if f.cmd.Flags().Changed("max-retries") {
		file.Sink.MaxRetries = &f.maxRetries
	}
}

// check finds what the flags broke, since the file was sound by itself.
func (f *settingFlags) check(file config.File) error {
	flagOf := map[string]string{
		"advanced.endpoint": "endpoint", "pipeline": "pipeline", "dlq.url": "dlq",
		"sink.url": "sink", "sink.gzip": "gzip", "sink.max_retries": "max-retries",
	}
	problems := file.Problems()
	for i, p := range problems {
		if flag := flagOf[p.Path.String()]; f.cmd.Flags().Changed(flag) {
			problems[i].Path = schema.Path{"--" + flag}
		}
	}
	if len(problems) > 0 {
		return usageError{problems}
	}
	return nil
}

// account signs in to AWS, the first time that it is asked. The region is used if the settings name none.
func (s *settings) account(ctx context.Context, region string) (connect.Account, error) {
	if s.signed == nil {
		endpoint := s.Endpoint
		cfg, err := connect.Ambient(ctx, endpoint, s.profile)
		if errors.Is(err, connect.ErrNoRegion) && region != "" {
			endpoint.Region = region
			cfg, err = connect.Ambient(ctx, endpoint, s.profile)
		}
		if err != nil {
			return connect.Account{}, err
		}
		s.signed = &connect.Account{Config: cfg, Endpoint: endpoint.Advanced.Endpoint}
	}
	return *s.signed, nil
}

// client connects to SQS. If no region is configured, it is the first that one of the queues names.
func (s *settings) client(ctx context.Context) (*sqs.Client, error) {
	account, err := s.account(ctx, s.queuesRegion())
	if err != nil {
		return nil, err
	}
	return connect.SQS(account.Config), nil
}

func (s *settings) queuesRegion() (region string) {
	for _, b := range s.Bindings {
		region = cmp.Or(region, queueurl.RegionOf(b.QueueURL))
	}
	return region
}
