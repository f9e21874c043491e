// Package destinations is the table of the places that documents can go. URL parsing, configuration
// checks, IAM policies, help and shell completion all read it. To add a destination, write a
// package that implements [sink.Destination], and add a row to [Table].
package destinations

import (
	"context"
	"time"

	"source-sqs/internal/object"
	"source-sqs/internal/policy"
	"source-sqs/internal/sink"
)

// A Row describes one kind of destination.
type Row struct {
	Kind       object.Kind
	Syntax     string // the form of its URL, for help and errors
	Completion string // what a shell offers for --sink, with spaces between the choices
	KeyedByID  bool   // it stores each document under its ID

	Open func(context.Context, Target, Env) (sink.Destination, error)

	schemes []string
	options []string // the fields of config.Sink that apply, by their JSON names
	parse   func(url string) (object.Address, error)

	maxConcurrency int // where set, the highest concurrency that is safe

	takesRaw     bool // it accepts format raw, as well as json
	rawByDefault bool
	takesParquet bool

	// The rest are optional.
	check    func(t Target, report func(field, text string))
	warnings func(object.Address) []string
	place    func(Target, *sink.Record, time.Time) string // fills in the URL's template
	allow    func(Target, *policy.Set) error              // adds the IAM actions that writing needs
}

// Table returns every destination, in the order in which help lists them.
func Table() []Row {
	return []Row{stdoutRow(), fileRow(), s3Row(), icebergRow(), openSearchRow(), postgresRow(), webhookRow(), sqsRow(), kafkaRow()}
}

// Several rows share these groups of options.
const (
	commonOptions  = "url name queues mask filter transform format rate concurrency" // every row has these
	batchOptions   = "max_retries flush_bytes flush_age write_timeout max_consecutive_rejections "
	httpOptions    = "gzip headers username password "
	signingOptions = "region sts_role_arn sts_external_id "
	bucketOptions  = "endpoint bucket_owner force_path_style server_side_encryption kms_key_id acl storage_class "
)
