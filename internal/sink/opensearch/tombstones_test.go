package opensearch

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/tests/harness"
)

func TestADeleteOutlastsTheMemoryOfTheIndex(t *testing.T) {
	endpoint := os.Getenv("OPENSEARCH_ENDPOINT")
	if endpoint == "" {
		t.Skip("needs OpenSearch: set OPENSEARCH_ENDPOINT to its URL, or run .ci/run")
	}
	server, err := url.Parse(endpoint)
	harness.Must(t, err)
	index := harness.UniqueName("forgets")
	call := func(method, path, body string) string {
		path = strings.NewReplacer("INDEX", index, "COMPANION", config.CompanionIndexPrefix+index).Replace(path)
		request, err := http.NewRequest(method, endpoint+path, strings.NewReader(body))
		harness.Must(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		harness.Must(t, err)
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		harness.Must(t, err)
		return string(reply)
	}
	t.Cleanup(func() { call(http.MethodDelete, "/INDEX,COMPANION", "") })
	replica := func(server *url.URL, hasDeletes bool) sink.Destination {
		d, err := New(server, index, config.Sink{}, signing, hasDeletes)
		harness.Must(t, err)
		return d
	}
	write := func(d sink.Destination, key string, version int, deleted bool) {
		b := batch(`{}`)
		r := b.Records[0]
		r.UserKey, r.Version, r.Deleted = key, fmt.Sprint(version), deleted
		r.Document = fmt.Appendf(nil, `{"_meta":{"version":"%d"}}`, version)
		harness.Must(t, d.Write(t.Context(), b))
		harness.Must(t, r.Failure())
	}
	forget := func() {
		call(http.MethodPut, "/INDEX/_settings", `{"index.gc_deletes":"0s"}`)
		// The server's clock advances in steps, so wait until a probe shows that a later delete is forgotten.
		call(http.MethodDelete, "/INDEX/_doc/probe?version_type=external_gte&version=9", "")
		for !strings.Contains(call(http.MethodPut, "/INDEX/_doc/probe?version_type=external_gte&version=1", "{}"), `"result"`) {
			call(http.MethodPost, "/INDEX/_refresh", "")
		}
	}
	want := func(path string, found bool) {
		t.Helper()
		harness.WantText(t, call(http.MethodGet, path, ""), fmt.Sprintf(`"found":%t`, found))
	}

	call(http.MethodPut, "/COMPANION/_doc/expired?refresh=true", `{"deleted_at":1}`)
	d := replica(server, true)
	for _, key := range []string{"older", "equal", "newer", "interrupted"} {
		write(d, key, 5, true)
	}
	want("/COMPANION/_doc/expired", false)
	forget()
	write(replica(server, false), "interrupted", 4, false) // as a replica leaves it that ends before it reads the tombstone
	want("/INDEX/_doc/interrupted", true)
	for key, version := range map[string]int{"older": 4, "equal": 5, "newer": 6, "interrupted": 4} {
		write(d, key, version, false)
		want("/INDEX/_doc/"+key, key == "newer")
	}
	write(d, "newer", 3, false)
	want("/INDEX/_doc/newer", true)

	// Another replica deletes the key between this one's first look at the tombstones and its write.
	var looks atomic.Int32
	forward := httputil.NewSingleHostReverseProxy(server)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/_mget") {
			looks.Add(1)
		} else if looks.Load() == 1 {
			write(d, "raced", 5, true)
			forget()
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	proxied, err := url.Parse(proxy.URL)
	harness.Must(t, err)
	write(replica(proxied, true), "raced", 4, false)
	want("/INDEX/_doc/raced", false)

	call(http.MethodDelete, "/INDEX", "")
	write(replica(server, true), "older", 1, false)
	want("/INDEX/_doc/older", true)
}
