package localsqs_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/localsqs"
)

func TestEveryRequestIsLoggedOnce(t *testing.T) {
	var got []localsqs.RequestLogEntry
	options := localsqs.Options{LogRequest: func(entry localsqs.RequestLogEntry) {
		entry.Duration = 0
		got = append(got, entry)
	}}
	simulate(t, "q", options, func(r *fixture) {
		r.expect("")
		r.moveTasks(nil)
		post(r.Server, "GetQueueUrl", `{"QueueName":"`+strings.Repeat("x", 100)+`"}`)
		post(r.Server, "SendMessage", `{`)
		r.always(localsqs.Fault{DropResponse: true})
		if _, err := r.receive(sqs.ReceiveMessageInput{}); err == nil {
			r.t.Error("a dropped response arrived")
		}
	})
	want := []localsqs.RequestLogEntry{
		{Action: "ReceiveMessage", Queue: "q", Status: 200},
		{Action: "ListMessageMoveTasks", Queue: "q", Status: 200},
		{Action: "GetQueueUrl", Queue: strings.Repeat("x", 80), Status: 400, ErrorCode: "AWS.SimpleQueueService.NonExistentQueue"},
		{Action: "SendMessage", Status: 400, ErrorCode: "SerializationException"},
		{Action: "ReceiveMessage", Queue: "q"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("logged %+v, want %+v", got, want)
	}
}
