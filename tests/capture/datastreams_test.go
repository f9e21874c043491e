package tests

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tinylib/msgp/msgp"
)

// startAgent returns the URL of a stand-in for Datadog's agent, and the payloads that it gets, as JSON.
func startAgent(t *testing.T) (url string, payloads <-chan string) {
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

func TestDataStreamsIsOffUntilSwitchedOn(t *testing.T) {
	t.Parallel()
	agent, payloads := startAgent(t)
	q := embedded(t).createQueue("orders").fill(2)
	captureOne := q.sourceSQS("capture", "orders", "--sink", "-", "--max-messages", "1").withEnv("DD_TRACE_AGENT_URL="+agent, "DD_ENV=staging")

	if captureOne.run(t).wantStatus(0); len(payloads) > 0 {
		t.Fatal("sent", <-payloads)
	}
	if captureOne.withEnv("DD_DATA_STREAMS_ENABLED=true").run(t).wantStatus(0); len(payloads) == 0 {
		t.Fatal("the stop sent nothing")
	}
	wantText(t, <-payloads, `"Env":"staging"`, `["direction:in","topic:orders","type:sqs"]`)
}
