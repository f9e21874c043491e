package harness

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tinylib/msgp/msgp"
)

// StartAgent returns the URL of a fake Datadog agent, and the payloads that it gets, as JSON.
func StartAgent(t *testing.T) (url string, payloads <-chan string) {
	received := make(chan string, 100)
	agent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var payload bytes.Buffer
		unzipped, err := gzip.NewReader(r.Body)
		if err == nil {
			_, err = msgp.CopyToJSON(&payload, unzipped)
		}
		if err != nil {
			t.Error(err)
		}
		received <- payload.String()
	}))
	t.Cleanup(agent.Close)
	return agent.URL, received
}
