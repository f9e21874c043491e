package sqsapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqsmodel"
)

func TestResolve(t *testing.T) {
	server := localsqs.New(localsqs.Options{})
	defer server.Close()
	url, err := server.CreateQueue("orders", nil)
	if err != nil {
		t.Fatal(err)
	}
	q, err := sqsmodel.ParseURL(url)
	if err != nil {
		t.Fatal(err)
	}
	// Both clients are served in memory, whatever their endpoint.
	custom := server.Client()
	onAWS := func(region string) *sqs.Client {
		return server.Client(func(o *sqs.Options) { o.BaseEndpoint, o.Region = nil, region })
	}
	for _, c := range []struct {
		client             *sqs.Client
		queue, want, fails string
		lookups            int
	}{
		{client: custom, queue: "orders", want: url, lookups: 1},
		{client: custom, queue: url + "-absent", want: url + "-absent"},
		{client: custom, queue: "arn:aws:sqs:us-east-1:" + q.Account + ":orders", want: url, lookups: 1},
		{client: onAWS("eu-west-1"), queue: "arn:aws:sqs:eu-west-1:012345678901:a.fifo", want: "https://sqs.eu-west-1.amazonaws.com/012345678901/a.fifo"},
		{client: onAWS("cn-north-1"), queue: "arn:aws-cn:sqs:cn-north-1:012345678901:a", want: "https://sqs.cn-north-1.amazonaws.com.cn/012345678901/a"},
		{client: onAWS("us-east-1"), queue: "arn:aws:sqs:eu-west-1:012345678901:a", fails: "is in region eu-west-1"},
		{client: custom, queue: "arn:aws:sqs:us-east-1:111111111111:orders", fails: "is in account 111111111111", lookups: 1},
		{client: custom, queue: "absent", fails: "sqs:GetQueueUrl on absent", lookups: 1},
		{client: custom, queue: "two\nlines", fails: `"two\nlines" is not a queue's URL, ARN or name`},
		{client: custom, queue: "arn:aws:sns:us-east-1:1:orders", fails: "is not a queue's ARN"},
		{client: custom, queue: url + "/", fails: "does not end in a queue's name"},
	} {
		before := server.Requests()["GetQueueUrl"]
		got, err := sqsapi.Resolve(t.Context(), c.client, c.queue)
		if got != c.want || (err == nil) != (c.fails == "") || !strings.Contains(fmt.Sprint(err), c.fails) {
			t.Errorf("%q gave %q, %v", c.queue, got, err)
		}
		if lookups := server.Requests()["GetQueueUrl"] - before; lookups != c.lookups {
			t.Errorf("%q took %d lookups, want %d", c.queue, lookups, c.lookups)
		}
	}
}
