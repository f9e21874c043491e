package connect

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/sqs/localsqs"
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
