package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"source-sqs/internal/config"
	"source-sqs/internal/pipeline"
	"source-sqs/internal/schema"
	"source-sqs/internal/sink/destinations"
	"source-sqs/internal/sqs/sqsmodel"
)

// settingFlags are the flags that override fields of the configuration file.
type settingFlags struct {
	app                               *app
	cmd                               *cobra.Command
	config, region, endpoint, profile string
	sinks                             []string
	dlq, pipeline                     string
	gzip                              bool
	maxRetries                        int
	bindings                          bindingFlags

	file   *config.File // nil until it is read
	staged bool         // the command reads documents that skip the bindings' stages
}

// addSettingFlags adds the flags that every command that calls AWS has.
func (a *app) addSettingFlags(cmd *cobra.Command) *settingFlags {
	f, flags := &settingFlags{app: a, cmd: cmd}, cmd.Flags()
	flags.StringVar(&f.config, "config", "", "a JSON or YAML `FILE` of settings, or a Flow catalog; flags override all but its stages")
	flags.StringVar(&f.region, "region", "", "the queues' `REGION` (default: AWS_REGION, the profile's, or a queue URL's)")
	flags.StringVar(&f.endpoint, "endpoint", "", "the `URL` of a VPC endpoint, or of an AWS emulator (default: AWS_ENDPOINT_URL, or AWS)")
	flags.StringVar(&f.profile, "profile", "", "the `NAME` of an AWS profile (default: AWS_PROFILE)")
	return f
}

// withDeadLetters adds the flags of a command that may write dead letters.
func (f *settingFlags) withDeadLetters() *settingFlags {
	flags := f.cmd.Flags()
	flags.StringVar(&f.dlq, "dlq", "", "the `URL` that rejected documents go to: s3://BUCKET/PREFIX or file:DIR")
	flags.StringVar(&f.pipeline, "pipeline", "", "the `NAME` in dead letters and metrics (default: the first queue's)")
	return f
}

// withSink adds the flags of a command that has a sink.
func (f *settingFlags) withSink() *settingFlags {
	flags := f.cmd.Flags()
	flags.StringArrayVar(&f.sinks, "sink", nil, "the `URL` that documents go to, where - is stdout; repeat it for several sinks:\n"+destinations.Syntaxes())
	flags.BoolVar(&f.gzip, "gzip", false, "compress files, or requests over HTTP")
	flags.IntVar(&f.maxRetries, "max-retries", 0, "count a document as rejected after `N` retries (default: retry forever)")
	return f
}

// settings is the pipeline that the configuration file and the flags describe.
type settings = pipeline.Pipeline

// readConfig returns an empty configuration without --config. It reads the file only once, since that may be a pipe.
func (f *settingFlags) readConfig() (config.File, error) {
	if f.file != nil || !f.cmd.Flags().Changed("config") {
		return *cmp.Or(f.file, new(config.File)), nil
	}
	if f.config == "" {
		return config.File{}, usagef("--config must name a file")
	}
	file, err := config.Load(f.config, os.Getenv, destinations.Check)
	if err == nil {
		f.file = &file
	}
	return file, err
}

// load applies the flags to the configuration file. It calls no server. Queues, if there are any, replace the file's bindings.
func (f *settingFlags) load(queues ...string) (*settings, error) {
	file, err := f.readConfig()
	if err != nil {
		return nil, err
	}
	for _, queue := range queues {
		if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(queue)) && !strings.Contains(queue, "://") {
			return nil, usagef("%.100q is not a queue: for a configuration file, put --config before it", queue)
		}
	}
	redirected := f.endpoint+os.Getenv("AWS_ENDPOINT_URL_SQS")+os.Getenv("AWS_ENDPOINT_URL") != ""
	if err := f.bindings.choose(&file, queues, redirected); err != nil {
		return nil, err
	}
	if len(queues) == 1 && sqsmodel.ValidName(queues[0]) {
		f.app.binding = file.Bindings[0]
	}
	f.override(&file)
	if err := f.overrideSinks(&file); err != nil {
		return nil, err
	}
	if err := f.bindings.override(file.Bindings, file.MaskKey); err != nil {
		return nil, err
	}
	if err := f.check(file); err != nil {
		return nil, err
	}
	return pipeline.New(file, pipeline.Options{Profile: f.profile, Stdout: f.cmd.OutOrStdout(), Log: f.app.log}), nil
}

func (f *settingFlags) override(file *config.File) {
	file.Region = cmp.Or(f.region, file.Region)
	file.Advanced.Endpoint = cmp.Or(f.endpoint, file.Advanced.Endpoint)
	file.Pipeline = cmp.Or(f.pipeline, file.Pipeline)
	if f.dlq != "" {
		file.DLQ.URL, file.DLQ.Bucket, file.DLQ.KeyPathPrefix = f.dlq, "", ""
	}
}

// check reports the problems that the flags introduced. The file was valid without them.
func (f *settingFlags) check(file config.File) error {
	flagOf := map[string]string{
		"advanced.endpoint": "endpoint", "pipeline": "pipeline", "dlq.url": "dlq",
		"sink.url": "sink", "sink.gzip": "gzip", "sink.max_retries": "max-retries",
	}
	checkSinks := destinations.Check
	if f.staged {
		checkSinks = destinations.CheckForDocuments
	}
	problems := append(checkSinks(file), file.Problems()...)
	for i, p := range problems {
		field, which := p.Path.String(), ""
		if len(p.Path) == 3 && p.Path[0] == "sinks" {
			position, _ := strconv.Atoi(p.Path[1]) // an index
			field, which = "sink."+p.Path[2], fmt.Sprintf(" (sink %d of %d)", position+1, len(file.Sinks))
		}
		if flag := flagOf[field]; f.cmd.Flags().Changed(flag) {
			problems[i] = schema.Problem{Path: schema.Path{"--" + flag}, Text: p.Text + which}
		}
	}
	if len(problems) > 0 {
		return usageError{problems}
	}
	return nil
}
