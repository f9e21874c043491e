package connect

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqs/sqswire"
)

func TestABodyEndsCleanlyAfterItsResponseHasCome(t *testing.T) {
	server := localsqs.New(localsqs.Options{})
	defer server.Close()
	var body io.Reader
	client := server.Client(func(o *sqs.Options) {
		o.HTTPClient = shared(smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			body = request.Body
			return server.HTTPClient().Do(request)
		}))
	})
	if _, err := client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("orders")}); err != nil {
		t.Fatal(err)
	}

	// This is net/http's check that nothing follows Content-Length, made late.
	if _, err := io.Copy(io.Discard, body); err != nil {
		t.Errorf("the connection would have been dropped for %v", err)
	}
}

// net/http sends the headers by themselves unless it knows the body's type, which costs a capture a tenth of its rate.
func TestTheCapturesBodiesAreLeftAsTheyAre(t *testing.T) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1/", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	body := request.Body
	_, _ = shared(smithyhttp.NopClient{}).Do(request) //nolint:bodyclose // It has none.
	if request.Body != body {
		t.Errorf("the body became a %T", request.Body)
	}
}

func TestCallsToSQSFollowARedirectThatKeepsTheMethod(t *testing.T) {
	server := localsqs.New(localsqs.Options{})
	defer server.Close()
	endpoint, listenErr := server.Listen("")
	queueURL, createErr := server.CreateQueue("orders", nil)
	redirect := httptest.NewServer(http.RedirectHandler(endpoint, http.StatusTemporaryRedirect))
	defer redirect.Close()
	wire, err := sqswire.New(t.Context(), SQS(aws.Config{Region: "us-east-1", BaseEndpoint: &redirect.URL, HTTPClient: shared(newHTTPClient())}))
	if err := errors.Join(listenErr, createErr, err); err != nil {
		t.Fatal(err)
	}
	if attributes, err := wire.Attributes(t.Context(), queueURL); attributes.VisibilitySeconds != 30 {
		t.Errorf("got %+v (%v)", attributes, err)
	}
}
