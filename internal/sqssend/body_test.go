package sqssend_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqssend"
)

func TestABodyEndsCleanlyAfterItsResponseHasCome(t *testing.T) {
	server := localsqs.New(localsqs.Options{})
	defer server.Close()
	url, err := server.CreateQueue("orders", nil)
	if err != nil {
		t.Fatal(err)
	}
	var body io.Reader
	options := server.Client().Options()
	client := sqs.New(options, func(o *sqs.Options) {
		o.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			body = request.Body
			return options.HTTPClient.Do(request)
		})
	})
	if _, err := sqssend.Batch(t.Context(), client, url, []sqssend.Entry{entry("once")}); err != nil {
		t.Fatal(err)
	}

	// This is net/http's check that nothing follows Content-Length, made late.
	if _, err := io.Copy(io.Discard, body); err != nil {
		t.Errorf("the connection would have been dropped for %v", err)
	}
}
