package discover

import (
	"encoding/json"

	"github.com/invopop/jsonschema"
)

// meta describes the _meta of the documents that packages document and unwrap write.
type meta struct {
	QueueURL     string                     `json:"queueUrl" jsonschema:"title=Queue URL" jsonschema_description:"The queue that the message came from."`
	MessageID    string                     `json:"messageId" jsonschema:"title=Message ID" jsonschema_description:"The ID that SQS gave the message."`
	Sent         string                     `json:"sentTimestamp" jsonschema:"title=Sent Timestamp,format=date-time" jsonschema_description:"When SQS took the message."`
	ReceiveCount int                        `json:"approximateReceiveCount" jsonschema:"title=Approximate Receive Count" jsonschema_description:"How often SQS has delivered the message."`
	Attributes   map[string]attribute       `json:"messageAttributes" jsonschema:"title=Message Attributes" jsonschema_description:"The sender's attributes, by name."`
	GroupID      string                     `json:"messageGroupId" jsonschema:"title=Message Group ID" jsonschema_description:"The FIFO group, or the tenant on a standard queue."`
	Sequence     string                     `json:"sequenceNumber" jsonschema:"title=Sequence Number" jsonschema_description:"The message's place in its FIFO group. It is text because it can exceed 64 bits."`
	Dedup        string                     `json:"deduplicationId" jsonschema:"title=Deduplication ID" jsonschema_description:"The ID by which a FIFO queue drops repeated sends."`
	BodyMeta     json.RawMessage            `json:"bodyMeta" jsonschema:"title=Body Metadata" jsonschema_description:"The body's own _meta field, if it had one."`
	SNS          notification               `json:"sns" jsonschema:"title=SNS Notification" jsonschema_description:"What the SNS envelope said, if one was unwrapped."`
	S3           pointer                    `json:"s3" jsonschema:"title=S3 Object" jsonschema_description:"The object that an Extended Client's pointer or an event notification names, if one was unwrapped."`
	Part         int                        `json:"part" jsonschema:"title=Part" jsonschema_description:"The document's place in its message, from 0, if the binding splits or reads objects."`
	Parent       map[string]json.RawMessage `json:"parent" jsonschema:"title=Parent" jsonschema_description:"The fields beside the array that was split."`
	Key          string                     `json:"key" jsonschema:"title=Key" jsonschema_description:"What the binding's key expression gave."`
	Time         string                     `json:"time" jsonschema:"title=Time,format=date-time" jsonschema_description:"What the binding's time expression gave, in UTC."`
	Version      string                     `json:"version" jsonschema:"title=Version" jsonschema_description:"What the binding's version expression gave. It is text because it can exceed 64 bits."`
	Op           string                     `json:"op" jsonschema:"title=Operation" jsonschema_description:"It is d if the binding's deleteWhen was true, and otherwise absent."`
}

type notification struct {
	TopicARN   string               `json:"topicArn" jsonschema:"title=Topic ARN" jsonschema_description:"The topic that the message was published to."`
	MessageID  string               `json:"messageId" jsonschema:"title=Message ID" jsonschema_description:"The ID that SNS gave the message."`
	Subject    string               `json:"subject" jsonschema:"title=Subject" jsonschema_description:"The publisher's subject, if it gave one."`
	Timestamp  string               `json:"timestamp" jsonschema:"title=Timestamp,format=date-time" jsonschema_description:"When SNS took the message."`
	Sequence   string               `json:"sequenceNumber" jsonschema:"title=Sequence Number" jsonschema_description:"The message's place in its group on a FIFO topic."`
	Attributes map[string]attribute `json:"messageAttributes" jsonschema:"title=Message Attributes" jsonschema_description:"The publisher's attributes, by name."`
}

type pointer struct {
	Bucket string `json:"bucket" jsonschema:"title=Bucket" jsonschema_description:"The object's bucket."`
	Key    string `json:"key" jsonschema:"title=Key" jsonschema_description:"The object's key."`
	Entry  string `json:"entry" jsonschema:"title=Entry" jsonschema_description:"The name of the file within the object, if that is a zip."`
	Reason string `json:"reason" jsonschema:"title=Reason" jsonschema_description:"Only in pointers that an earlier release stored in place of their objects."`
}

type attribute struct {
	DataType    string `json:"dataType"`
	StringValue string `json:"stringValue"`
	BinaryValue []byte `json:"binaryValue"`
}

// keyFields names the fields of _meta that identify a message. A FIFO key
// also sorts a group in order, and Flow writes a transaction in key order.
func keyFields(fifo bool) []string {
	if fifo {
		return []string{"messageGroupId", "sequenceNumber"}
	}
	return []string{"messageId"}
}

func key(fifo bool) []string {
	var pointers []string
	for _, name := range keyFields(fifo) {
		pointers = append(pointers, "/_meta/"+name)
	}
	return pointers
}

// These make Flow reduce a document whose _meta.op is "d" to a deletion of its key. Without "required", a document
// that has no op would match too. Any other document replaces the one before it, which is Flow's default.
const (
	isDelete     = `{"required":["_meta"],"properties":{"_meta":{"required":["op"],"properties":{"op":{"const":"d"}}}}}`
	reduceDelete = `{"reduce":{"strategy":"merge","delete":true}}`
)

// documentSchema requires only the key, and says nothing of fields outside _meta,
// not even "body": a document that breaks its schema fails the whole task.
func documentSchema(fifo bool) []byte {
	type document struct {
		Meta meta `json:"_meta" jsonschema:"required,title=Metadata" jsonschema_description:"What SQS says of the message."`
	}
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true, RequiredFromJSONSchemaTags: true}
	s := reflector.Reflect(document{})
	s.Extras = map[string]any{"x-infer-schema": true, "if": json.RawMessage(isDelete), "then": json.RawMessage(reduceDelete)}
	s.Properties.Value("_meta").Required = keyFields(fifo)
	encoded, err := json.Marshal(s)
	if err != nil {
		panic(err) // nothing in s comes from outside
	}
	return encoded
}
