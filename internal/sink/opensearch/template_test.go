package opensearch

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

func TestEachDocumentNamesItsIndexAndARefusedNameIsRejected(t *testing.T) {
	want := regexp.MustCompile(`(?s)"_index":"logs-a-1970".*"_index":"logs-b_c--[0-9a-f]{12}-1970"`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !want.Match(body) {
			t.Errorf("the request is %s", body)
		}
		_, _ = io.WriteString(w, `{"items":[{"index":{"status":201}},{"index":{"status":400,"error":{"type":"invalid_index_name_exception"}}}]}`)
	}))
	defer server.Close()
	address, _ := url.Parse(server.URL)
	d, err := New(address, "logs-%{.type}-%{yyyy}", config.Sink{}, aws.Config{}, false)
	if err != nil {
		t.Fatal(err)
	}
	good, bad := &sink.Record{Key: "1", Document: []byte(`{"type":"a"}`)}, &sink.Record{Key: "2", Document: []byte(`{"type":"B/c"}`)}
	err = d.Write(t.Context(), &sink.Batch{Records: []*sink.Record{good, bad}, Time: time.Unix(0, 0)})
	if _, rejected := errors.AsType[*reject.Error](bad.Failure()); err != nil || good.Failure() != nil || !rejected {
		t.Errorf("the write gave %v, and the failures %v and %v", err, good.Failure(), bad.Failure())
	}
}
