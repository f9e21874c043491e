package discover_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/sebdah/goldie/v2"

	"source-sqs/discover"
	"source-sqs/document"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

const (
	pointer  = `["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":"b","s3Key":"k"}]`
	envelope = `{"Type":"Notification","MessageId":"m","TopicArn":"arn:aws:sns:us-east-1:123456789012:t.fifo","Message":"text",
		"Timestamp":"2026-03-01T1:00:00,250Z","Subject":"s","SequenceNumber":"1",
		"MessageAttributes":{"a":{"Type":"Binary","Value":"/w=="},"b":{"Type":"Number","Value":"1"}}}`
)

func TestSchemasFitEveryDocumentAndRequireTheKey(t *testing.T) {
	server, _ := serve(t, localsqs.Options{}, "standard", "ordered.fifo")
	found, err := discover.Queues(t.Context(), server.Client(), "")
	if err != nil || len(found) != 2 {
		t.Fatalf("got %v, %v", found, err)
	}
	for _, binding := range found {
		goldie.New(t, goldie.WithNameSuffix(".schema.json")).AssertJson(t, binding.Name, json.RawMessage(binding.Schema))
		compiler := validator.NewCompiler()
		compiler.AssertFormat()
		compiler.AssertContent()
		if err := compiler.AddResource("urn:document", decode(t, binding.Schema)); err != nil {
			t.Fatal(err)
		}
		schema := compiler.MustCompile("urn:document")

		m := document.Message{
			ID: "id", SentAt: time.UnixMilli(1700000000123), ReceiveCount: 1, GroupID: "g", SequenceNumber: "18888618420438511616",
			Attributes: []document.Attribute{{Name: "a", DataType: "Binary.gz", Value: []byte{0xff}}, {Name: "b", DataType: "Number", Value: []byte("1")}},
		}
		for _, body := range []string{`{}`, `text`, `[1]`, `{"body":{"a":1}}`, `{"_meta":null}`, `{"_meta":{"messageId":1}}`, `{"a":1e999}`} {
			m.Body = []byte(body)
			if err := schema.Validate(decode(t, new(document.Encoder).Append(nil, binding.Resource.QueueURL, &m))); err != nil {
				t.Errorf("%s in %s: %v", body, binding.Name, err)
			}
		}
		for _, body := range []string{envelope, pointer} {
			m.Body = []byte(body)
			text := unwrapped(t, binding.Resource.QueueURL, &m)
			if err := schema.Validate(decode(t, text)); err != nil {
				t.Errorf("%s in %s: %v", body, binding.Name, err)
			}
			wantDescribed(t, schema, decode(t, text).(map[string]any), "_meta")
		}
		m.Body = []byte(strings.Replace(envelope, `"Subject"`, `"Replayed":true,"more":{"a":[null]},"subject"`, 1))
		text := unwrapped(t, binding.Resource.QueueURL, &m)
		if err := schema.Validate(decode(t, text)); err != nil || !bytes.HasPrefix(text, []byte(`{"body":"text"`)) {
			t.Errorf("extra members in %s gave %s: %v", binding.Name, text, err)
		}
		for _, keyless := range []string{`{}`, `{"_meta":{"messageGroupId":"g"}}`} {
			if schema.Validate(decode(t, []byte(keyless))) == nil {
				t.Errorf("%s accepts %s", binding.Name, keyless)
			}
		}
	}
}

// wantDescribed checks that the schema names a member, and all of those inside it.
func wantDescribed(t *testing.T, schema *validator.Schema, object map[string]any, name string) {
	t.Helper()
	described := schema.Properties[name]
	if described == nil {
		described, _ = schema.AdditionalProperties.(*validator.Schema)
	}
	if described == nil {
		t.Fatalf("%s does not describe %s", schema.Location, name)
	}
	members, _ := object[name].(map[string]any)
	for name := range members {
		wantDescribed(t, described, members, name)
	}
}

func decode(t *testing.T, text []byte) any {
	t.Helper()
	value, err := validator.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// unwrapped returns the document of an envelope, or the sample of a pointer into a bucket that is not listed.
func unwrapped(t *testing.T, queueURL string, m *document.Message) []byte {
	runner, _ := stage.NewRunner(stage.Options{})
	stages, err := runner.Bind(spec.Binding{QueueURL: queueURL, Unwrap: []spec.Wrapper{spec.WrapperSNS, spec.WrapperS3}})
	if err != nil {
		t.Fatal(err)
	}
	for result := range stages.Run(t.Context(), m) {
		return bytes.Clone(result.Document)
	}
	return nil
}
