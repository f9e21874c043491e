package spec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/invopop/jsonschema"

	"source-sqs/internal/schema"
	"source-sqs/internal/sqs/sqsmodel"
)

// A Binding names one queue to capture, or with QueuePrefix any number of them.
type Binding struct {
	// QueueURL is the queue's URL, as SQS gives it.
	QueueURL string `json:"queueUrl,omitempty" jsonschema:"title=Queue URL,example=https://sqs.us-east-1.amazonaws.com/123456789012/orders" jsonschema_description:"The URL of your queue. Its messages are deleted once they are captured." jsonschema_extras:"order=0"`
	// QueuePrefix, in place of QueueURL, stands for the queues whose names begin with it. Only the capture command,
	// when it runs alone, expands it: [ParseBinding] refuses it, and the engine needs a QueueURL.
	QueuePrefix string `json:"queuePrefix,omitempty" jsonschema:"title=Queue Prefix,example=orders-" jsonschema_description:"In place of queueUrl: capture every queue whose name begins with this, including those created later."`
	// Name stands for the queue in IDs, paths, tables and metrics, so that two queues of one name stay apart.
	// [ParseBinding] refuses it.
	Name string `json:"name,omitempty" jsonschema:"title=Name,example=orders-eu" jsonschema_description:"Stands for the queue in IDs, paths, tables and metrics. The default is the queue's own name, which two bindings cannot share."`
	// Region is that of a queue that is given by its name or a prefix, if it is not the default. [ParseBinding] refuses it.
	Region string `json:"region,omitempty" jsonschema:"title=AWS Region,pattern=^[a-z0-9]+(-[a-z0-9]+)*$,example=eu-west-1" jsonschema_description:"The region of this queue or prefix. The default is the one in its URL or ARN, or else the capture's."`
	// RoleARN is assumed to read the queue and its objects. [ParseBinding] refuses it.
	RoleARN string `json:"roleArn,omitempty" jsonschema:"title=Role ARN,pattern=^arn:[a-z-]+:iam::[0-9]+:role/[!-~]+$,minLength=20,maxLength=2048,example=arn:aws:iam::123456789012:role/reader" jsonschema_description:"The role to assume for reading this queue and its objects."`
	// ExternalID is passed when RoleARN is assumed. [ParseBinding] refuses it.
	ExternalID Secret `json:"externalId,omitempty" jsonschema:"title=External ID,minLength=2,maxLength=1224" jsonschema_description:"The external ID that your role asks for."`

	// RoutingKeys, if there are any, are topic patterns of which a message's routingKey attribute must match one.
	RoutingKeys []string `json:"routingKeys,omitempty" jsonschema:"title=Routing Keys,maxItems=100" jsonschema_description:"Capture only messages whose routingKey attribute matches one of these patterns, or that have none. Words are separated by dots; * stands for one word and # for any number." jsonschema_extras:"order=1"`
	// OnMismatch is what becomes of the other messages. Empty means [MismatchLeave].
	OnMismatch OnMismatch `json:"onMismatch,omitempty" jsonschema:"title=On Mismatch,enum=leave,enum=delete" jsonschema_description:"Whether a message that matches no routing key is left for another consumer (the default), or deleted uncaptured." jsonschema_extras:"order=2"`

	// Unwrap lists the wrappers to take off a body.
	Unwrap []Wrapper `json:"unwrap,omitempty" jsonschema:"title=Unwrap,enum=sns,enum=s3,enum=s3-event" jsonschema_description:"Capture what is inside an SNS envelope (sns), behind an Extended Client's pointer (s3), or in the objects that an S3 event notification announces (s3-event)." jsonschema_extras:"order=3"`
	// PayloadBuckets are the only buckets in which a pointer or a notification is followed.
	PayloadBuckets []string `json:"payloadBuckets,omitempty" jsonschema:"title=Payload Buckets" jsonschema_description:"The only buckets that may be read. Required to unwrap s3 or s3-event, and with objects." jsonschema_extras:"order=4"`

	// Objects is a jq expression that gives {bucket, key} for each object that a message announces.
	Objects string `json:"objects,omitempty" jsonschema:"title=Objects" jsonschema_description:"A jq expression, such as {bucket, key: .files[]?.path}, that gives each S3 object that a message announces. A message for which it gives nothing is an ordinary body." jsonschema_extras:"order=5,multiline=true"`

	// Decode lists the encodings to remove from a payload, outermost first.
	Decode []Encoding `json:"decode,omitempty" jsonschema:"title=Decode,enum=base64,enum=gzip,enum=zstd,enum=zlib,enum=bzip2,enum=snappy,enum=zip" jsonschema_description:"The encodings to remove from each payload, in this order. Compressed S3 objects are recognized without it." jsonschema_extras:"order=6"`
	// Encoding names the character set of a payload's text, such as windows-1252. It is never guessed.
	Encoding string `json:"encoding,omitempty" jsonschema:"title=Encoding,example=windows-1252" jsonschema_description:"The character set of your text. The default is UTF-8, or UTF-16 with a byte order mark." jsonschema_extras:"order=7"`
	// Split cuts a payload into documents. It is a format, or the path of an array.
	Split string `json:"split,omitempty" jsonschema:"title=Split" jsonschema_description:"Make a document of each record in a format (auto, json, lines, csv, parquet, alb, elb, nlb, s3-access, vpc-flow or cloudfront), or of each element at a path such as .orders[].items. The default is auto for objects, and otherwise no splitting." jsonschema_extras:"order=8"`
	// RecordStart is a regular expression that matches the first line of each record of text.
	RecordStart string `json:"recordStart,omitempty" jsonschema:"title=Record Start" jsonschema_description:"A regular expression, such as ^[0-9]{4}-. Each run of lines that begins with a match is one document." jsonschema_extras:"order=9"`
	// CSV settles what a file's content leaves ambiguous.
	CSV CSV `json:"csv,omitzero" jsonschema:"title=CSV" jsonschema_description:"How to read CSV whose content does not say." jsonschema_extras:"order=10"`
	// Mask hides fields before any other stage, sink, dead letter or log can see them.
	Mask Mask `json:"mask,omitempty" jsonschema:"title=Mask" jsonschema_description:"The fields to hide, each with drop or hash. A name matches attributes too, and fields at any depth, as card_number or cardNumber. To hash, set maskKey." jsonschema_extras:"order=11"`
	// Filter is a jq expression that drops a document by giving false or null.
	Filter string `json:"filter,omitempty" jsonschema:"title=Filter" jsonschema_description:"A jq expression, such as .readOnly != true. A document is kept if any result is neither false nor null." jsonschema_extras:"order=12,multiline=true"`
	// Transform is a jq expression that gives the object to store, or nothing to drop the document.
	Transform string `json:"transform,omitempty" jsonschema:"title=Transform" jsonschema_description:"A jq expression, such as .total = .price * .quantity. It gives the object to store, or nothing to drop the document." jsonschema_extras:"order=13,multiline=true"`
	// Key is a jq expression that gives a document's ID, which is stored as _meta.key.
	Key string `json:"key,omitempty" jsonschema:"title=Key" jsonschema_description:"A jq expression, such as .eventID, that gives a string or a number to identify the document. It is stored at /_meta/key." jsonschema_extras:"order=14"`
	// Time is a jq expression that gives a document's time, which is stored as _meta.time.
	Time string `json:"time,omitempty" jsonschema:"title=Time" jsonschema_description:"A jq expression, such as .eventTime, that gives a time, a date or a Unix timestamp. It is stored in UTC at /_meta/time." jsonschema_extras:"order=15"`
	// Version is a jq expression that orders the changes to one key. It is stored as _meta.version.
	Version string `json:"version,omitempty" jsonschema:"title=Version" jsonschema_description:"A jq expression, such as .source.lsn, that gives a number or a string of digits. Of two documents with one key, the higher version wins. It is stored at /_meta/version." jsonschema_extras:"order=16"`
	// DeleteWhen is a jq expression that marks a document as the deletion of its key.
	DeleteWhen string `json:"deleteWhen,omitempty" jsonschema:"title=Delete When" jsonschema_description:"A jq expression that is true if a document deletes its key. Then /_meta/op is d. It needs key." jsonschema_extras:"order=17"`
}

// CSV has the options for CSV and TSV. Each is optional.
type CSV struct {
	// Delimiter is the one character between fields.
	Delimiter string `json:"delimiter,omitempty" jsonschema:"title=Delimiter,example=;" jsonschema_description:"The character between fields, or tab. The default is the comma, semicolon, tab or bar that the header has."`
	// Columns names the fields of a file that has no header.
	Columns []string `json:"columns,omitempty" jsonschema:"title=Columns" jsonschema_description:"The names of the fields, for files that have no header."`
}

// QueueName returns what stands for the queue in IDs, paths, tables and metrics: Name, or else the queue's own.
func (b Binding) QueueName() string { return sqsmodel.NameOr(b.Name, b.QueueURL) }

// QueueRegion returns the region that the queue's URL or ARN names, or else Region. Empty means the default.
func (b Binding) QueueRegion() string { return cmp.Or(sqsmodel.RegionOf(b.QueueURL), b.Region) }

// ReadsObjects reports whether the binding reads the objects that its messages announce.
func (b Binding) ReadsObjects() bool {
	return b.Objects != "" || slices.Contains(b.Unwrap, WrapperS3Event)
}

// HasParts reports whether a message may give several documents, which _meta.part numbers.
func (b Binding) HasParts() bool {
	return b.Split != "" || b.RecordStart != "" || b.ReadsObjects()
}

// HasStages reports whether the binding reads from S3, or has any option from Decode to DeleteWhen.
func (b Binding) HasStages() bool {
	return b.HasParts() || slices.Contains(b.Unwrap, WrapperS3) || len(b.Decode) > 0 || b.Encoding != "" || len(b.Mask) > 0 ||
		b.Filter+b.Transform+b.Key+b.Time+b.Version+b.DeleteWhen != ""
}

// OnMismatch says what becomes of a message whose routing key matches no pattern.
type OnMismatch string

// The values of OnMismatch.
const (
	MismatchLeave  OnMismatch = "leave"  // it returns after its visibility timeout
	MismatchDelete OnMismatch = "delete" // it is deleted, with no document
)

// A Wrapper is something that a producer's payload may arrive in.
type Wrapper string

// The wrappers that can be taken off.
const (
	WrapperSNS Wrapper = "sns" // the envelope of an SNS notification
	WrapperS3  Wrapper = "s3"  // the pointer of an SQS Extended Client

	WrapperS3Event Wrapper = "s3-event" // an S3 event notification, whose objects are the payload
)

// An Encoding is a way in which a producer may have encoded its payload.
type Encoding string

// The encodings that can be removed.
const (
	EncodingBase64 Encoding = "base64"
	EncodingGzip   Encoding = "gzip"
	EncodingZstd   Encoding = "zstd"
	EncodingZlib   Encoding = "zlib"
	EncodingBzip2  Encoding = "bzip2"
	EncodingSnappy Encoding = "snappy"
	EncodingZip    Encoding = "zip"
)

// flowBinding is a Binding as Flow sends it.
type flowBinding struct {
	Binding
	Meta json.RawMessage `json:"_meta,omitempty" jsonschema_extras:"hidden=true"` // Flow's, not the user's
}

func (flowBinding) JSONSchemaExtend(s *jsonschema.Schema) {
	s.Title, s.Description = "Queue", "One of your queues to capture."
	s.Required = []string{"queueUrl"}
}

func (b flowBinding) Check(report func(field, text string)) {
	if _, err := sqsmodel.ParseURL(b.QueueURL); err != nil {
		report("queueUrl", err.Error())
	}
	if b.Name != "" {
		report("name", "does not work in a Flow binding: remove it, since the binding's collection keeps its documents apart")
	}
	if b.Region != "" {
		report("region", "does not work in a Flow binding: set the endpoint's region, and give each region a capture of its own")
	}
	if b.RoleARN != "" {
		report("roleArn", "does not work in a Flow binding: set the endpoint's credentials, and give each role a capture of its own")
	}
	if b.ExternalID != "" {
		report("externalId", "does not work in a Flow binding: remove it, and set the endpoint's credentials")
	}
	if b.QueuePrefix != "" {
		report("queuePrefix", "does not work in a Flow binding: give each queue a binding with its queueUrl, which discovery can do for you")
	}
}

// flowForm is a flowBinding without the field that the parser knows only so as to explain why it is refused.
type flowForm struct{ flowBinding }

func (f flowForm) JSONSchemaExtend(s *jsonschema.Schema) {
	f.flowBinding.JSONSchemaExtend(s)
	for _, standalone := range []string{"name", "queuePrefix", "region", "roleArn", "externalId"} {
		s.Properties.Delete(standalone)
	}
}

// bindingParser is compiled once, since a capture may have thousands of bindings.
var bindingParser = sync.OnceValue(schema.NewParser[flowBinding])

// ParseBinding reads the resource configuration of a Flow binding. Its errors are as [ParseEndpoint]'s. They include
// what each check reports, as a field's JSON name and a message to follow it. It does not compile the stages itself.
func ParseBinding(config []byte, checks ...func(b Binding, report func(field, text string))) (Binding, error) {
	parsed, err := bindingParser().Parse(config, func(b flowBinding) (problems schema.Problems) {
		for _, check := range checks {
			check(b.Binding, problems.Under())
		}
		return problems
	})
	if err != nil {
		return Binding{}, fmt.Errorf("invalid binding: %w", err)
	}
	return parsed.Binding, nil
}

// BindingSchema returns the JSON Schema from which Flow makes a binding's form.
func BindingSchema() []byte {
	return schema.ForFlow[flowForm]()
}
