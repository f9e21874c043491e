package localsqs_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/localsqs"
)

// post makes an unsigned call, as no SDK would let it be.
func post(server *localsqs.Server, action, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	server.ServeHTTP(response, unsigned(action, body))
	return response
}

func unsigned(action, body string) *http.Request {
	return &http.Request{
		Method: http.MethodPost, Header: http.Header{"X-Amz-Target": {"AmazonSQS." + action}},
		Body: io.NopCloser(strings.NewReader(body)),
	}
}

type refusal struct{ action, body, code string }

func refusals() []refusal {
	send := func(fields, code string) refusal {
		return refusal{"SendMessage", `{"QueueUrl":"q","MessageBody":"x",` + fields + `}`, code}
	}
	attribute := func(name, fields string) refusal {
		return send(`"MessageAttributes":{"`+name+`":{`+fields+`}}`, "InvalidParameterValue")
	}
	create := func(name, attributes, code string) refusal {
		return refusal{"CreateQueue", `{"QueueName":"` + name + `","Attributes":{` + attributes + `}}`, code}
	}
	permission := func(label, accounts, actions, code string) refusal {
		return refusal{"AddPermission", `{"QueueUrl":"q","Label":` + label + `,"AWSAccountIds":[` + accounts + `],"Actions":[` + actions + `]}`, code}
	}
	const legacy = "AWS.SimpleQueueService."
	return []refusal{
		{"Publish", `{}`, legacy + "UnsupportedOperation"},
		permission(`"a b"`, `"111122223333"`, `"*"`, "InvalidParameterValue"),
		permission(`""`, `"111122223333"`, `"*"`, "MissingParameter"),
		permission(`"a"`, ``, `"*"`, "MissingParameter"),
		permission(`"a"`, `"1111x2223333"`, `"*"`, "InvalidParameterValue"),
		permission(`"a"`, `"111122223333"`, ``, "MissingParameter"),
		{"RemovePermission", `{"QueueUrl":"q"}`, "MissingParameter"},
		{"StartMessageMoveTask", `{}`, "MissingParameter"},
		{"StartMessageMoveTask", `{"SourceArn":"q"}`, "InvalidParameterValue"},
		{"ListMessageMoveTasks", `{"SourceArn":"arn:aws:sqs:us-east-1:000000000000:q","MaxResults":11}`, "InvalidParameterValue"},
		{"ListMessageMoveTasks", `{"SourceArn":"arn:aws:sqs:us-east-1:000000000000:missing"}`, "ResourceNotFoundException"},
		{"CancelMessageMoveTask", `{}`, "MissingParameter"},
		{"ListQueues", `{`, "SerializationException"},
		{"ListQueues", `{"MaxResults":1001}`, "InvalidParameterValue"},
		{"ListQueues", `{"NextToken":"?"}`, "InvalidParameterValue"},
		{"ReceiveMessage", `{"QueueUrl":"q","VisibilityTimeout":43201}`, "InvalidParameterValue"},
		{"ReceiveMessage", `{"QueueUrl":"q.fifo","ReceiveRequestAttemptId":"a b"}`, "InvalidParameterValue"},
		{"DeleteMessage", `{"QueueUrl":"q"}`, "MissingParameter"},
		{"DeleteMessageBatch", `{"QueueUrl":"q","Entries":[]}`, legacy + "EmptyBatchRequest"},
		{"DeleteMessageBatch", `{"QueueUrl":"q","Entries":[{"Id":"a.b"}]}`, legacy + "InvalidBatchEntryId"},
		{"DeleteMessageBatch", `{"QueueUrl":"q","Entries":[{}` + strings.Repeat(",{}", 10) + `]}`, legacy + "TooManyEntriesInBatchRequest"},
		{"GetQueueAttributes", `{"QueueUrl":"q","AttributeNames":["FifoQueue"]}`, "InvalidAttributeName"},
		{"SendMessage", `{"QueueUrl":"q","MessageBody":""}`, "MissingParameter"},
		{"SendMessage", `{"QueueUrl":"q","MessageBody":"\u0000"}`, "InvalidMessageContents"},
		{"SendMessage", `{"QueueUrl":"q","MessageBody":"\uffff"}`, "InvalidMessageContents"},
		{"SendMessage", `{"QueueUrl":"q","MessageBody":"` + "\xff" + `"}`, "InvalidMessageContents"},
		{"SendMessage", `{"QueueUrl":"q.fifo","MessageBody":"x","MessageGroupId":"a","MessageDeduplicationId":"1","DelaySeconds":1}`, "InvalidParameterValue"},
		send(`"DelaySeconds":901`, "InvalidParameterValue"),
		send(`"MessageDeduplicationId":"1"`, "InvalidParameterValue"),
		attribute("AWS.x", `"DataType":"String","StringValue":"x"`),
		attribute("a b", `"DataType":"String","StringValue":"x"`),
		attribute("a", `"DataType":"Text","StringValue":"x"`),
		attribute("a", `"DataType":"Binary","StringValue":"x"`),
		attribute("a", `"DataType":"Number","StringValue":"`+strings.Repeat("9", 39)+`"`),
		create("a b", ``, "InvalidParameterValue"),
		create("a.fifo", ``, "InvalidParameterValue"),
		create("a", `"VisibilityTimeout":"-1"`, "InvalidAttributeValue"),
		create("a", `"Visibility":"1"`, "InvalidAttributeName"),
		create("a", `"RedrivePolicy":"{}"`, "InvalidParameterValue"),
		create("a", `"RedrivePolicy":"{\"deadLetterTargetArn\":\"arn:q.fifo\",\"maxReceiveCount\":1}"`, "InvalidParameterValue"),
	}
}

func TestBadRequestsAreRefusedWithNoEffect(t *testing.T) {
	r := newFixture(t, "q", localsqs.Options{})
	r.another("q.fifo", nil)
	oversize := refusal{"SendMessage", `{"QueueUrl":"q","MessageBody":"x"}` + strings.Repeat(" ", 8<<20), "InvalidParameterValue"}
	for _, c := range append(refusals(), oversize) {
		if got := post(r.Server, c.action, c.body); got.Header().Get("X-Amzn-Query-Error") != c.code+";Sender" {
			t.Errorf("%s %.200s: got %d %s, want %s", c.action, c.body, got.Code, got.Body, c.code)
		}
	}
	r.wantDepth(localsqs.Depth{})
}

func FuzzRequest(f *testing.F) {
	for _, c := range refusals() {
		f.Add(c.action, c.body)
	}
	f.Add("ReceiveMessage", `{"QueueUrl":"q","AttributeNames":["SenderId"],"MessageAttributeNames":["a.*"]}`)
	f.Add("ChangeMessageVisibilityBatch", `{"QueueUrl":"q","Entries":[{"Id":"0","ReceiptHandle":"AAAA","VisibilityTimeout":1}]}`)
	f.Fuzz(func(t *testing.T, action, body string) {
		simulate(t, "q", localsqs.Options{}, func(r *fixture) {
			r.send("a1")
			r.another("q.fifo", nil)
			if got := post(r.Server, action, body); got.Code >= http.StatusInternalServerError || !json.Valid(got.Body.Bytes()) {
				r.t.Errorf("got %d %s", got.Code, got.Body)
			}
		})
	})
}

func TestListingIsCutSilentlyUnlessPaged(t *testing.T) {
	r := newFixture(t, "other", localsqs.Options{})
	var want, got []string
	for i := range 1005 {
		want = append(want, *r.another(fmt.Sprintf("q-%04d", i), nil).url)
	}
	cut, err := r.client.ListQueues(t.Context(), &sqs.ListQueuesInput{})
	r.must(err)
	if len(cut.QueueUrls) != 1000 || cut.NextToken != nil {
		t.Errorf("with no MaxResults: %d queues and token %v", len(cut.QueueUrls), cut.NextToken)
	}
	pages := sqs.NewListQueuesPaginator(r.client, &sqs.ListQueuesInput{QueueNamePrefix: new("q-"), MaxResults: new(int32(335))})
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		r.must(err)
		got = append(got, page.QueueUrls...)
	}
	if calls := r.Requests()["ListQueues"] - 1; !slices.Equal(got, want) || calls != 3 {
		t.Errorf("got %d queues in %d pages", len(got), calls)
	}
}

func TestBarePortIsOnLoopback(t *testing.T) {
	r := newFixture(t, "q", localsqs.Options{})
	endpoint, err := r.Listen(":0")
	r.must(err)
	if url := *r.another("later", nil).url; !strings.HasPrefix(endpoint, "http://127.0.0.1:") || !strings.HasPrefix(url, endpoint+"/") {
		t.Errorf("the endpoint is %s, and a queue's URL %s", endpoint, url)
	}
}

func TestOnlyTheHealthPathAnswersAGet(t *testing.T) {
	r := newFixture(t, "q", localsqs.Options{})
	for _, c := range []struct {
		method, path string
		status       int
	}{
		{http.MethodGet, "/healthz", http.StatusOK},
		{http.MethodHead, "/healthz", http.StatusOK},
		{http.MethodGet, "/", http.StatusBadRequest},
	} {
		response := httptest.NewRecorder()
		r.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), c.method, c.path, nil))
		if response.Code != c.status {
			t.Errorf("%s %s: got %d, want %d", c.method, c.path, response.Code, c.status)
		}
	}
}

func TestSendAddsAllOrNone(t *testing.T) {
	r := newFixture(t, "q", localsqs.Options{})
	if err := r.Send("q", localsqs.Message{Body: "good"}, localsqs.Message{}); err == nil || !strings.Contains(err.Error(), "message 2") {
		t.Errorf("got %v", err)
	}
	r.wantDepth(localsqs.Depth{})
}
