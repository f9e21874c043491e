package sqsapi_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/document"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqs/sqsapi"
)

func entry(body string, attributes ...document.Attribute) sqsapi.SendEntry {
	return sqsapi.SendEntry{Message: document.Message{Body: []byte(body), Attributes: attributes}}
}

func verdict(err error) string {
	switch {
	case err == nil:
		return "stored"
	case sqsapi.Refused(err):
		return "refused"
	case awserr.Permanent(err):
		return "permanent"
	}
	return "transient"
}

func TestEachEntryIsJudgedByItself(t *testing.T) {
	server := localsqs.New(localsqs.Options{})
	defer server.Close()
	url, err := server.CreateQueue("small", map[string]string{"MaximumMessageSize": "1024"})
	if err != nil {
		t.Fatal(err)
	}
	server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{FailEntries: []int{0}} })

	delayed, deduplicated := entry("later"), entry("once")
	delayed.Delay, deduplicated.DeduplicationID = time.Minute, "not on a standard queue"
	outcomes, err := sqsapi.NewSender(server.Client()).SendBatch(t.Context(), url, []sqsapi.SendEntry{
		entry("unlucky"),
		entry("unsorted",
			document.Attribute{Name: "z", DataType: "Binary.raw", Value: []byte{0, 255}},
			document.Attribute{Name: "a", DataType: "Number", Value: []byte("7")}),
		delayed,
		entry(strings.Repeat("x", 1025)),
		entry("\x00"),
		entry("reserved", document.Attribute{Name: "AWS.x", DataType: "String", Value: []byte("x")}),
		deduplicated,
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range strings.Fields("transient stored stored refused refused refused permanent") {
		if got := outcomes[i]; verdict(got.Err) != want || (got.MessageID != "") != (want == "stored") {
			t.Errorf("entry %d: %+v, want it %s", i, got, want)
		}
	}
	if got, want := server.Depth("small"), (localsqs.Depth{Visible: 1, Delayed: 1}); got != want {
		t.Errorf("the queue holds %+v, want %+v", got, want)
	}
}

func TestOnlyASoundAnswerCountsAsStored(t *testing.T) {
	const bodyMD5 = "5d41402abc4b2a76b9719d911017c592"
	failed := func(code string, senders bool) string {
		return fmt.Sprintf(`{"Failed":[{"Id":"0","Code":%q,"SenderFault":%t}]}`, code, senders)
	}
	for answer, want := range map[string]string{
		`{"Successful":[{"Id":"0","MD5OfMessageBody":"` + bodyMD5 + `"}]}`:                               "stored",
		`{"Successful":[{"Id":"0","MD5OfMessageBody":"00"}]}`:                                            "transient",
		`{"Successful":[{"Id":"0","MD5OfMessageBody":"` + bodyMD5 + `","MD5OfMessageAttributes":"00"}]}`: "transient",
		`{"Successful":[{"Id":"0","MD5OfMessageBody":"","MD5OfMessageAttributes":""}]}`:                  "stored",
		`{"Successful":[{"Id":"1"},{}]}`:                                                                 "transient",
		`{"Successful":[{"Id":"0"}],"Failed":[{"Id":"0"}]}`:                                              "transient",

		`{}`:                                    "transient",
		failed("ThrottlingException", true):     "transient",
		failed("RequestThrottled", true):        "transient",
		failed("KMS.ThrottlingException", true): "transient",
		failed("KMS.DisabledException", false):  "permanent",
		failed("AccessDenied", true):            "permanent",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }))
		client := sqs.New(sqs.Options{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("fake", "fake", "")})
		outcomes, err := sqsapi.NewSender(client).SendBatch(t.Context(), server.URL+"/0/q",
			[]sqsapi.SendEntry{entry("hello", document.Attribute{Name: "a", DataType: "String", Value: []byte("b")})})
		server.Close()
		if err != nil || verdict(outcomes[0].Err) != want {
			t.Errorf("%s gave %+v and %v, want %s", answer, outcomes, err, want)
		}
	}
}
