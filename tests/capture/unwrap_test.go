package capture_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/tests/harness"
)

// callSNS makes a call of the query protocol, with its parameters as names and values in turn.
func callSNS(s *harness.Server, action string, parameters ...string) (result struct{ TopicArn, MessageId string }) { //nolint:revive // As SNS spells them.
	s.T.Helper()
	form := url.Values{"Action": {action}, "Version": {"2010-03-31"}}
	for i := 0; i < len(parameters); i += 2 {
		form.Set(parameters[i], parameters[i+1])
	}
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodPost, s.Endpoint, strings.NewReader(form.Encode()))
	harness.Must(s.T, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// moto finds the service and the region here.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+harness.AccessKey+"/20260301/"+harness.Region+"/sns/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	harness.Must(s.T, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		s.T.Fatalf("%s: %s", action, response.Status)
	}
	var answer struct {
		Parts []struct{ TopicArn, MessageId string } `xml:",any"` //nolint:revive // As SNS spells them.
	}
	harness.Must(s.T, xml.NewDecoder(response.Body).Decode(&answer))
	for _, part := range answer.Parts {
		result.TopicArn, result.MessageId = result.TopicArn+part.TopicArn, result.MessageId+part.MessageId
	}
	return result
}

// fillWrapped sends wrapped messages through moto's SNS and S3. It returns their
// bucket, and what their documents should be without SQS's own part of _meta.
func fillWrapped(t *testing.T) (q *harness.Queue, bucket string, want map[int]string) {
	q, bucket = harness.Moto(t).CreateQueue("wrapped"), harness.UniqueName("payloads")
	topic := callSNS(q.Server, "CreateTopic", "Name", q.Name).TopicArn
	callSNS(q.Server, "Subscribe", "TopicArn", topic, "Protocol", "sqs", "Endpoint", q.Attributes()["QueueArn"])
	publish := func(message string, more ...string) string {
		id := callSNS(q.Server, "Publish", append(more, "TopicArn", topic, "Message", message)...).MessageId
		return fmt.Sprintf(`"topicArn":%q,"messageId":%q`, topic, id)
	}
	send := func(body string) {
		_, err := q.Client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &q.URL, MessageBody: &body})
		harness.Must(t, err)
	}

	objects := q.CreateBucket(bucket)
	pointer := func(key string) string {
		return fmt.Sprintf(`["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":%q,"s3Key":%q}]`, bucket, key)
	}
	store := func(key, content string) string {
		_, err := objects.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: strings.NewReader(content)})
		harness.Must(t, err)
		return pointer(key)
	}

	large := `"n":2,"padding":"` + strings.Repeat("x", 2<<20) + `"`
	first := publish(`{"n":1,"é":"\n"}`, "Subject", "Order",
		"MessageAttributes.entry.1.Name", "count", "MessageAttributes.entry.1.Value.DataType", "Number", "MessageAttributes.entry.1.Value.StringValue", "7",
		"MessageAttributes.entry.2.Name", "raw", "MessageAttributes.entry.2.Value.DataType", "Binary", "MessageAttributes.entry.2.Value.BinaryValue", "/w==")
	send(store("a b+c/100%?", "{"+large+"}"))
	third := publish(store("inner", `{"n":3}`))
	send(`{"n":4,"Type":"Notification","Message":"mine"}`)
	return q, bucket, map[int]string{
		1: `{"n":1,"é":"\n","_meta":{"sns":{` + first + `,"subject":"Order","messageAttributes":{
			"count":{"dataType":"Number","stringValue":"7"},"raw":{"dataType":"Binary","binaryValue":"/w=="}}}}}`,
		2: `{` + large + `,"_meta":{"s3":{"bucket":"` + bucket + `","key":"a b+c/100%?"}}}`,
		3: `{"n":3,"_meta":{"sns":{` + third + `},"s3":{"bucket":"` + bucket + `","key":"inner"}}}`,
		4: `{"n":4,"Type":"Notification","Message":"mine","_meta":{}}`,
	}
}

func wantUnwrapped(t *testing.T, docs []harness.Doc, want map[int]string) {
	t.Helper()
	for _, d := range docs {
		var got, wanted map[string]any
		harness.Must(t, json.Unmarshal([]byte(d.Text), &got))
		harness.Must(t, json.Unmarshal([]byte(want[d.N]), &wanted))
		delete(want, d.N)
		meta := got["_meta"].(map[string]any)
		for _, field := range []string{"queueUrl", "messageId", "sentTimestamp", "approximateReceiveCount"} {
			delete(meta, field)
		}
		if sns, ok := meta["sns"].(map[string]any); ok {
			delete(sns, "timestamp")
		}
		if !reflect.DeepEqual(got, wanted) {
			t.Errorf("got %.1500s", d.Text)
		}
	}
	if len(want) > 0 {
		t.Errorf("%d documents are missing", len(want))
	}
}

func TestMotoUnwrapsToStdout(t *testing.T) {
	t.Parallel()
	q, bucket, want := fillWrapped(t)

	result := q.SourceSQS("capture", q.URL, "--sink", "-", "--drain", "--unwrap", "sns,s3", "--payload-bucket", bucket).Run(t).WantStatus(0)

	wantUnwrapped(t, result.Docs(), want)
	q.WantLeft(0)
}

func TestMotoUnwrapsToFlow(t *testing.T) {
	t.Parallel()
	harness.InEachCodec(t, func(t *testing.T, c harness.Codec) {
		q, bucket, want := fillWrapped(t)
		open, err := json.Marshal(harness.FlowRequest{Open: &harness.FlowTask{Capture: q.FlowCapture(q)}})
		harness.Must(t, err)
		options := fmt.Sprintf(`"unwrap":["sns","s3"],"payloadBuckets":[%q],`, bucket)
		frame, err := c.Encode([]byte(strings.Replace(string(open), `"queueUrl"`, options+`"queueUrl"`, 1)))
		harness.Must(t, err)

		flow := harness.StartFlow(t, c) // whose environment names an endpoint that must not be used
		_, err = flow.Stdin.Write(frame)
		harness.Must(t, err)
		if flow.Receive().Opened == nil {
			t.Fatal("Open was not answered")
		}

		wantUnwrapped(t, flow.Commit(len(want)), want)
		q.AwaitDepth(harness.Depth{})
		flow.CloseSession().WantStatus(0)
	})
}
