package discover_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/discover"
	"source-sqs/internal/localsqs"
	"source-sqs/spec"
)

// serve starts a server with the named queues, and returns their bindings.
func serve(tb testing.TB, options localsqs.Options, names ...string) (*localsqs.Server, []spec.Binding) {
	server := localsqs.New(options)
	tb.Cleanup(server.Close)
	var bindings []spec.Binding
	for _, name := range names {
		bindings = append(bindings, create(tb, server, name, nil))
	}
	return server, bindings
}

func create(tb testing.TB, server *localsqs.Server, name string, attributes map[string]string) spec.Binding {
	tb.Helper()
	url, err := server.CreateQueue(name, attributes)
	if err != nil {
		tb.Fatal(err)
	}
	return spec.Binding{QueueURL: url}
}

func numbered(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("q-%04d", i))
	}
	return names
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if text := fmt.Sprint(err); !strings.Contains(text, word) || strings.Contains(text, "\n") {
			t.Errorf("want one line with %q, got %v", word, err)
		}
	}
}

func TestQueuesArePagedWithNoCallOfTheirOwn(t *testing.T) {
	server, want := serve(t, localsqs.Options{}, numbered(2500)...)
	found, err := discover.Queues(t.Context(), server.Client(), "")
	if err != nil || !slices.EqualFunc(found, want, func(a discover.Binding, b spec.Binding) bool { return a.Resource.QueueURL == b.QueueURL }) {
		t.Errorf("found %d queues: %v", len(found), err)
	}
	if calls := server.Requests(); !maps.Equal(calls, map[string]int{"ListQueues": 3}) {
		t.Errorf("made %v", calls)
	}
}

func TestNamesKeysAndPrefix(t *testing.T) {
	server, _ := serve(t, localsqs.Options{}, "a-orders.fifo", "a-orders", "a-Orders", "a-orders-2", "b-orders")
	found, err := discover.Queues(t.Context(), server.Client(), "a-")
	var got []string
	for _, binding := range found {
		got = append(got, fmt.Sprint(binding.Name, binding.Key))
	}
	want := []string{
		"a-Orders[/_meta/messageId]", "a-orders.2[/_meta/messageId]", "a-orders-2[/_meta/messageId]",
		"a-orders.fifo[/_meta/messageGroupId /_meta/sequenceNumber]",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestListingWaitsOutOnlyPassingFaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _ := serve(t, localsqs.Options{}, "orders")
		var calls atomic.Int32
		server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{Hang: calls.Add(1) == 1} })
		if found, err := discover.Queues(t.Context(), server.Client(), ""); err != nil || len(found) != 1 {
			t.Errorf("after a hung call, got %v, %v", found, err)
		}
		server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{Error: "AccessDenied"} })
		_, err := discover.Queues(t.Context(), server.Client(), "")
		wantError(t, err, "allow sqs:ListQueues")
	})
}

func TestAListWithNoEndIsRefused(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"QueueUrls":[],"NextToken":"again"}`))
	}))
	defer server.Close()
	client := sqs.New(sqs.Options{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: aws.AnonymousCredentials{}})
	_, err := discover.Queues(t.Context(), client, "")
	wantError(t, err, "repeats without end")
}
