package opensearch

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"testing"
	"time"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
	"source-sqs/tests/harness"
)

func TestAnOlderDocumentNeverReplacesANewerOne(t *testing.T) {
	endpoint := os.Getenv("OPENSEARCH_ENDPOINT")
	if endpoint == "" {
		t.Skip("needs OpenSearch: set OPENSEARCH_ENDPOINT to its URL, or run .ci/run")
	}
	server, err := url.Parse(endpoint)
	harness.Must(t, err)
	index := harness.UniqueName("order")
	call := func(method, path string) string {
		request, err := http.NewRequest(method, endpoint+"/"+index+path, nil)
		harness.Must(t, err)
		response, err := http.DefaultClient.Do(request)
		harness.Must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		harness.Must(t, err)
		return string(body)
	}
	d, err := New(server, index, config.Sink{}, signing, false)
	harness.Must(t, err)
	t.Cleanup(func() { call(http.MethodDelete, "") })

	early, late := time.Unix(-1, 0), time.Unix(1, 0)
	for key, c := range map[string]struct {
		writes [2]sink.Record
		winner int
	}{
		"newer-time": {[2]sink.Record{{Meta: stage.Meta{Time: early}, SentAt: late}, {Meta: stage.Meta{Time: late}, SentAt: early}}, 1},
		"older-time": {[2]sink.Record{{Meta: stage.Meta{Time: late}, SentAt: early}, {Meta: stage.Meta{Time: early}, SentAt: late}}, 0},
		"equal-time": {[2]sink.Record{{Meta: stage.Meta{Time: late}}, {Meta: stage.Meta{Time: late}}}, 1},
		"older-sent": {[2]sink.Record{{SentAt: late}, {SentAt: early}}, 0},
		"fifo":       {[2]sink.Record{{Sequence: "1", SentAt: late}, {Sequence: "2", SentAt: early}}, 1},
	} {
		for n, r := range c.writes {
			r.UserKey, r.Document = key, fmt.Appendf(nil, `{"n":%d}`, n)
			harness.Must(t, d.Write(t.Context(), &sink.Batch{Records: []*sink.Record{&r}}))
			harness.Must(t, r.Failure())
		}
		if got := call(http.MethodGet, "/_source/"+key); got != fmt.Sprintf(`{"n":%d}`, c.winner) {
			t.Errorf("%s has %s, want write %d", key, got, c.winner)
		}
	}
}
