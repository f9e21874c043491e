package queueadmin

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqs/sqsapi"
)

func TestDescribe(t *testing.T) {
	got := Describe(sqsapi.Queue{URL: "http://sqs.test/1/q.fifo", Attributes: map[string]string{
		"MessageRetentionPeriod": "129601", "DelaySeconds": "0", "VisibilityTimeout": "soon", "MaximumMessageSize": "262144",
		"CreatedTimestamp": "1700000000.25", "FifoThroughputLimit": "perMessageGroupId", "Policy": "{\n \"Id\": 1\n}", "Novel": "7",
		"RedrivePolicy":      `{"deadLetterTargetArn":"arn:dead","maxReceiveCount":"3"}`,
		"RedriveAllowPolicy": `{"redrivePermission":"byQueue","sourceQueueArns":["arn:a","arn:b"]}`,
	}})
	want := [][]string{
		{"Name", "q.fifo"},
		{"Kind", "FIFO"},
		{"URL", "http://sqs.test/1/q.fifo"},
		{"Visibility timeout", "soon"},
		{"Retention", "1 day 12 hours 1 second"},
		{"Delivery delay", "0 seconds"},
		{"Largest message", "256 KiB"},
		{"Throughput limit", "each message group"},
		{"Redrive policy", "after 3 deliveries, a message moves to arn:dead"},
		{"Dead letters from", "arn:a, arn:b"},
		{"Access policy", `{"Id":1}`},
		{"Created", "2023-11-14 22:13:20 UTC"},
		{"Novel", "7"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestListGivesUpOnAnOutageButNotOnOneQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := localsqs.New(localsqs.Options{})
		defer server.Close()
		for i := range 300 {
			if _, err := server.CreateQueue(fmt.Sprintf("q%03d", i), nil); err != nil {
				t.Fatal(err)
			}
		}
		list := func(hung string) ([]Listed, error) {
			server.Intercept(func(call localsqs.Call) localsqs.Fault {
				return localsqs.Fault{Hang: strings.HasPrefix(call.Queue, hung)}
			})
			return List(t.Context(), server.Client(), "")
		}
		if queues, err := list("q007"); err != nil || len(queues) != 300 || queues[7].Err == nil || queues[299].Depth() == nil {
			t.Errorf("with one queue hung, got %d queues (%v)", len(queues), err)
		}
		if _, err := list("q"); err == nil || !strings.Contains(err.Error(), "GetQueueAttributes") {
			t.Errorf("with all hung, got %v", err)
		}
	})
}

func TestParseSeconds(t *testing.T) {
	for text, want := range map[string]seconds{"0": 0, "90": 90, "1m30s": 90, "12H": 43200, "14d": 1209600, "0d": 0, "5min": 300, "2 days": 172800} {
		if got, err := parseSeconds(text); got != want || err != nil {
			t.Errorf("%q: got %d (%v), want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"d", "-1", "-1s", "1.5", "1500ms", "soon", "99999999999999999999d"} {
		if got, err := parseSeconds(text); err == nil {
			t.Errorf("%q was read as %d", text, got)
		}
	}
}

func FuzzParseSeconds(f *testing.F) {
	f.Add("4d")
	f.Add("1h30m")
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := parseSeconds(text); err == nil && n < 0 {
			t.Errorf("%q was read as %d", text, n)
		}
	})
}
