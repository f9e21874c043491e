package stages_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"source-sqs/tests/harness"
)

// A notifyingBucket is a bucket of moto, which itself sends the bucket's events to the queue.
type notifyingBucket struct {
	*harness.Queue
	bucket string
	client *s3.Client
}

// inEachForm runs a parallel subtest for each route that a notification can take.
func inEachForm(t *testing.T, test func(*testing.T, *notifyingBucket)) {
	t.Parallel()
	for name, route := range map[string]func(*harness.Queue) types.NotificationConfiguration{
		"direct": notifyDirectly, "SNS": notifyThroughSNS, "EventBridge": notifyThroughEventBridge,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := &notifyingBucket{Queue: harness.Moto(t).CreateQueue("events"), bucket: harness.UniqueName("logs")}
			b.client = b.CreateBucket(b.bucket)
			_, err := b.client.PutBucketNotificationConfiguration(t.Context(), &s3.PutBucketNotificationConfigurationInput{
				Bucket: &b.bucket, NotificationConfiguration: new(route(b.Queue)),
			})
			harness.Must(t, err)
			test(t, b)
		})
	}
}

func notifyDirectly(q *harness.Queue) types.NotificationConfiguration {
	return types.NotificationConfiguration{QueueConfigurations: []types.QueueConfiguration{
		{QueueArn: new(q.Attributes()["QueueArn"]), Events: []types.Event{types.EventS3ObjectCreated, types.EventS3ObjectRemoved}},
	}}
}

func notifyThroughSNS(q *harness.Queue) types.NotificationConfiguration {
	queue := q.Attributes()["QueueArn"]
	topic := strings.Replace(queue, ":sqs:", ":sns:", 1)
	for _, form := range []url.Values{
		{"Action": {"CreateTopic"}, "Name": {q.Name}},
		{"Action": {"Subscribe"}, "TopicArn": {topic}, "Protocol": {"sqs"}, "Endpoint": {queue}},
	} {
		callMoto(q.Server, "sns", http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, form.Encode())
	}
	return types.NotificationConfiguration{TopicConfigurations: []types.TopicConfiguration{
		{TopicArn: &topic, Events: []types.Event{types.EventS3ObjectCreated, types.EventS3ObjectRemoved}},
	}}
}

func notifyThroughEventBridge(q *harness.Queue) types.NotificationConfiguration {
	call := func(action, body string) {
		callMoto(q.Server, "events", http.Header{"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {"AWSEvents." + action}}, body)
	}
	call("PutRule", `{"Name":"objects","EventPattern":"{\"source\":[\"aws.s3\"]}"}`)
	call("PutTargets", fmt.Sprintf(`{"Rule":"objects","Targets":[{"Id":"queue","Arn":%q}]}`, q.Attributes()["QueueArn"]))
	return types.NotificationConfiguration{EventBridgeConfiguration: &types.EventBridgeConfiguration{}}
}

// callMoto calls a service whose SDK is not a dependency. moto finds the service and the region in Authorization.
func callMoto(s *harness.Server, service string, header http.Header, body string) {
	s.T.Helper()
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodPost, s.Endpoint, strings.NewReader(body))
	harness.Must(s.T, err)
	request.Header = header
	header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20260301/%s/%s/aws4_request, SignedHeaders=host, Signature=0",
		harness.AccessKey, harness.Region, service))
	response, err := http.DefaultClient.Do(request)
	harness.Must(s.T, err)
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		s.T.Fatalf("%s answered %s: %s", service, response.Status, answer)
	}
}

func (b *notifyingBucket) put(key, content string) {
	b.T.Helper()
	_, err := b.client.PutObject(b.T.Context(), &s3.PutObjectInput{Bucket: &b.bucket, Key: &key, Body: strings.NewReader(content)})
	harness.Must(b.T, err)
}

func (b *notifyingBucket) remove(key string) {
	b.T.Helper()
	_, err := b.client.DeleteObject(b.T.Context(), &s3.DeleteObjectInput{Bucket: &b.bucket, Key: &key})
	harness.Must(b.T, err)
}

func (b *notifyingBucket) drain(flags ...string) harness.Outcome {
	b.T.Helper()
	return drain(b.Queue, append(flags, "--unwrap", "sns,s3-event", "--payload-bucket", b.bucket)...)
}

// drain captures the whole queue, which must succeed without an error in the log.
func drain(q *harness.Queue, flags ...string) harness.Outcome {
	q.T.Helper()
	result := capture(q, append(flags, "--drain")...).WithEnv("LOG_FORMAT=json").Run(q.T).WantStatus(0)
	if strings.Contains(result.Stderr, `"level":"error"`) {
		q.T.Error("an error was logged")
	}
	q.WantLeft(0)
	return result
}
