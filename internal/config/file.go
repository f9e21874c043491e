// Package config reads the configuration file of a capture that runs alone.
package config

import (
	"strings"

	"github.com/invopop/jsonschema"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/schema"
	"source-sqs/internal/secret"
	"source-sqs/internal/table"
	"source-sqs/spec"
)

// A File is a whole configuration.
type File struct {
	spec.Endpoint
	Bindings []spec.Binding `json:"bindings,omitempty" jsonschema:"title=Queues" jsonschema_description:"The queues to capture. Each is a name, a URL or an ARN, or a queueUrl with options."`
	Sink     Sink           `json:"sink,omitzero"      jsonschema:"title=Sink" jsonschema_description:"Where your documents go: a URL, or a url with options."`
	Sinks    []Sink         `json:"sinks,omitempty" jsonschema:"title=Sinks,maxItems=32" jsonschema_description:"Several sinks, instead of sink."`
	DLQ      DLQ            `json:"dlq,omitzero"       jsonschema:"title=Dead-Letter Store" jsonschema_description:"Where rejected documents go: a URL, or options. Without it, their messages stay in the queue."`
	Pipeline string         `json:"pipeline,omitempty" jsonschema:"title=Pipeline" jsonschema_description:"The name of this capture in dead letters and metrics. The default is your first queue's name."`

	Disabled       int  `json:"-"` // the number of a catalog's bindings that are disabled, and so not in Bindings
	DisabledStages bool `json:"-"` // one of those may have a stage

	KeyFiles        *secret.Files           `json:"-"` // the Credentials that came from files
	ExternalIDFiles connect.ExternalIDFiles `json:"-"`
}

// JSONSchemaExtend describes the fields of each type of credentials.
func (File) JSONSchemaExtend(s *jsonschema.Schema) { schema.DescribeCredentials(s) }

// A Sink says where documents go. A zero value means the destination's default.
type Sink struct {
	URL        spec.Secret `json:"url,omitempty"         jsonschema:"title=URL" jsonschema_description:"The URL of your destination, such as s3://BUCKET/PREFIX."`
	MaxRetries *int        `json:"max_retries,omitempty" jsonschema:"title=Maximum Retries,minimum=0,maximum=2147483647" jsonschema_description:"How many retries a document gets before it is rejected. The default is no limit."`
	FlushBytes int         `json:"flush_bytes,omitempty" jsonschema:"title=Batch Size,minimum=1,maximum=67108864" jsonschema_description:"Write a batch once it has this size. The default depends on the sink." jsonschema_extras:"x-unit=bytes"`
	FlushAge   Duration    `json:"flush_age,omitempty"   jsonschema:"title=Batch Age" jsonschema_description:"Write a batch once it is this old. The default depends on the sink."`

	Name         string                `json:"name,omitempty" jsonschema:"title=Name,pattern=^[A-Za-z0-9_.-]+$,maxLength=80,example=lake" jsonschema_description:"The name of this sink in logs, metrics and dead letters."`
	Queues       []string              `json:"queues,omitempty" jsonschema:"title=Queues" jsonschema_description:"The queues that feed this sink, in which * stands for any text. The default is all."`
	Mask         spec.Mask             `json:"mask,omitempty" jsonschema:"title=Mask" jsonschema_description:"The fields to drop or hash for this sink alone."`
	Filter       string                `json:"filter,omitempty" jsonschema:"title=Filter" jsonschema_description:"A jq expression. This sink takes a document if any result is neither false nor null."`
	Transform    string                `json:"transform,omitempty" jsonschema:"title=Transform" jsonschema_description:"A jq expression that changes this sink's documents."`
	Format       Format                `json:"format,omitempty" jsonschema:"title=Format,enum=json,enum=raw,enum=parquet" jsonschema_description:"Store documents as JSON or Parquet, or each message as it was received (raw)."`
	Columns      map[string]table.Spec `json:"columns,omitempty" jsonschema:"title=Columns" jsonschema_description:"Typed columns to add to a table or to Parquet files, by name."`
	InferColumns *bool                 `json:"infer_columns,omitempty" jsonschema:"title=Infer Columns" jsonschema_description:"Add a column for each new top-level field, up to 500. The default is true only for Iceberg."`
	KeepDocument *bool                 `json:"keep_document,omitempty" jsonschema:"title=Keep Document,default=true" jsonschema_description:"Store the whole document in the column _document."`
	Dedupe       *bool                 `json:"dedupe,omitempty" jsonschema:"title=Skip Duplicates" jsonschema_description:"Skip documents that are already stored. A file or S3 sink that cannot read its files goes on without this, unless it is true."`

	PartitionBy []string `json:"partition_by,omitempty" jsonschema:"title=Partition By" jsonschema_description:"The partitions of a new table: each is a column, or hour, day or month of one. The default is day(_time)."`
	Upkeep      *bool    `json:"upkeep,omitempty" jsonschema:"title=Upkeep" jsonschema_description:"Compact your Iceberg table, and expire its old snapshots. By default this is done if source-sqs created it, unless its catalog does."`

	WriteTimeout             Duration `json:"write_timeout,omitempty"              jsonschema:"title=Write Timeout" jsonschema_description:"How long one write may take before it is retried. The default is 1m."`
	MaxConsecutiveRejections *int     `json:"max_consecutive_rejections,omitempty" jsonschema:"title=Maximum Consecutive Rejections,minimum=0,maximum=2147483647,default=100" jsonschema_description:"How many messages in a row your sink may reject before it counts as failing. 0 turns this check off."`

	Rate        float64 `json:"rate,omitempty" jsonschema:"title=Rate,minimum=0.001,maximum=1000000000" jsonschema_description:"The most documents to write in a second, retries included. The default is no limit."`
	Concurrency int     `json:"concurrency,omitempty" jsonschema:"title=Concurrency,minimum=1,maximum=64" jsonschema_description:"The most requests to have open. The default and the maximum depend on the sink."`
	Body        Body    `json:"body,omitempty" jsonschema:"title=Request Body,enum=lines,enum=array,enum=object,default=lines" jsonschema_description:"Whether a request holds JSON Lines, an array or one document."`

	Gzip      bool     `json:"gzip,omitempty"       jsonschema:"title=Compress" jsonschema_description:"Compress files or requests. Objects in S3 are always compressed."`
	RollBytes int64    `json:"roll_bytes,omitempty" jsonschema:"title=File Size,minimum=1,maximum=1099511627776" jsonschema_description:"Finish a file once it has this many bytes on disk. The default is 128MiB." jsonschema_extras:"x-unit=bytes"`
	RollAge   Duration `json:"roll_age,omitempty"   jsonschema:"title=File Age" jsonschema_description:"Finish a file once it is this old. The default is 1m."`

	Headers  map[string]spec.Secret `json:"headers,omitempty"  jsonschema:"title=Headers" jsonschema_description:"Headers for each request."`
	Username string                 `json:"username,omitempty" jsonschema:"title=User Name" jsonschema_description:"The user to sign in as."`
	Password spec.Secret            `json:"password,omitempty" jsonschema:"title=Password" jsonschema_description:"Your user's password."`
	Token    spec.Secret            `json:"token,omitempty" jsonschema:"title=Token" jsonschema_description:"The bearer token for your Iceberg catalog."`
	OAuth2   OAuth2                 `json:"oauth2,omitzero" jsonschema:"title=OAuth2" jsonschema_description:"The client credentials with which to get tokens."`
	SigV4    string                 `json:"sigv4,omitempty"    jsonschema:"title=Signing Service,enum=es,enum=aoss,enum=s3tables,enum=glue" jsonschema_description:"Sign requests with your AWS credentials: es for a managed OpenSearch domain, aoss for Serverless, and s3tables or glue for an Iceberg catalog."`

	connect.Access
}

// OAuth2 is a client of the client credentials grant.
type OAuth2 struct {
	TokenURL     spec.Secret `json:"token_url,omitempty" jsonschema:"title=Token URL" jsonschema_description:"Where to get tokens. For an Iceberg catalog, the default is its v1/oauth/tokens."`
	ClientID     string      `json:"client_id,omitempty" jsonschema:"title=Client ID" jsonschema_description:"The ID of your client."`
	ClientSecret spec.Secret `json:"client_secret,omitempty" jsonschema:"title=Client Secret" jsonschema_description:"The secret of your client."`
	Scopes       []string    `json:"scopes,omitempty" jsonschema:"title=Scopes" jsonschema_description:"The scopes to ask for: one or a list. The default is catalog at your catalog's own token URL, and otherwise none."`
}

// Given reports whether any of the options is set.
func (o OAuth2) Given() bool {
	return o.TokenURL != "" || o.ClientID != "" || o.ClientSecret != "" || o.Scopes != nil
}

// InfersColumns reports whether new fields become columns. By default they do only in an Iceberg table.
func (s Sink) InfersColumns() bool {
	if s.InferColumns != nil {
		return *s.InferColumns
	}
	return strings.HasPrefix(strings.ToLower(string(s.URL)), "iceberg+")
}

// Dedupes reports whether a file, S3 or Iceberg sink is to skip stored documents. By default it is, unless it archives them at once.
func (s Sink) Dedupes() bool {
	if s.Dedupe != nil {
		return *s.Dedupe
	}
	return !s.Archives()
}

// KeepsDocument reports whether a table has the column _document, as it does by default.
func (s Sink) KeepsDocument() bool { return s.KeepDocument == nil || *s.KeepDocument }

// RequiresDedupe reports whether it is an error if the sink cannot skip stored documents.
func (s Sink) RequiresDedupe() bool { return s.Dedupe != nil && *s.Dedupe }

// Archives reports whether the sink's objects must be restored before they can be read.
func (s Sink) Archives() bool { return s.StorageClass == "GLACIER" || s.StorageClass == "DEEP_ARCHIVE" }

// A Format says what a sink stores.
type Format string

// The formats.
const (
	FormatJSON    Format = "json"    // documents
	FormatRaw     Format = "raw"     // each message as it was received
	FormatParquet Format = "parquet" // documents, as the rows of Parquet files
)

// A Body says what an HTTP request holds.
type Body string

// The bodies.
const (
	BodyLines  Body = "lines"  // a batch, as JSON Lines
	BodyArray  Body = "array"  // a batch, as a JSON array
	BodyObject Body = "object" // one document
)

// A DLQ says where dead letters go: to URL, or to Bucket under KeyPathPrefix. Its limits are Data Prepper's.
type DLQ struct {
	URL           string `json:"url,omitempty"             jsonschema:"title=URL" jsonschema_description:"Either s3://BUCKET/PREFIX or file:DIR."`
	Bucket        string `json:"bucket,omitempty"          jsonschema:"title=Bucket,minLength=3,maxLength=500" jsonschema_description:"Your S3 bucket, instead of a url. A leading s3:// is ignored."`
	KeyPathPrefix string `json:"key_path_prefix,omitempty" jsonschema:"title=Key Prefix,maxLength=1024" jsonschema_description:"The prefix in your bucket, which may have time patterns such as %{yyyy}/%{MM}/%{dd}. A final / is implied."`
	Format        string `json:"format,omitempty"          jsonschema:"title=Format,enum=array,enum=dlqObjects,default=array" jsonschema_description:"Whether a file is an array, as Data Prepper documents it, or the object that Data Prepper writes."`

	connect.Access
}
