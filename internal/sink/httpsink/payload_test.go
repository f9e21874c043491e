package httpsink_test

import (
	"fmt"
	"slices"
	"testing"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/tests/sinktest"
)

func TestEachBodyHasItsContentType(t *testing.T) {
	for _, c := range []struct {
		body        config.Body
		contentType string
		want        []string
	}{
		{config.BodyLines, "application/x-ndjson", []string{"{\"n\":1}\n{\"n\":2}\n"}},
		{config.BodyArray, "application/json", []string{`[{"n":1},{"n":2}]`}},
		{config.BodyObject, "application/json", []string{`{"n":1}`, `{"n":2}`}},
	} {
		for _, gzip := range []bool{false, true} {
			h := serve(t, accept)
			deliver(t, destination(t, h.URL, config.Sink{Body: c.body, Gzip: gzip}), sink.Options{Concurrency: 1}, `{"n":1}`, `{"n":2}`)
			var bodies []string
			for _, r := range h.seen() {
				if bodies = append(bodies, r.body); r.Header.Get("Content-Type") != c.contentType || (r.Header.Get("Content-Encoding") == "gzip") != gzip {
					t.Errorf("%s: headers %v", c.body, r.Header)
				}
			}
			if !slices.Equal(bodies, c.want) {
				t.Errorf("%s: %q", c.body, bodies)
			}
		}
	}
}

func TestTheIdempotencyKeyFollowsFromIdentityAndContent(t *testing.T) {
	item := func(queue, id string, part, n, receiveCount int) capture.Item {
		it := capture.Item{
			QueueURL: "https://sqs.us-east-1.amazonaws.com/111111111111/" + queue, Message: &document.Message{ID: id}, Receipt: make(sinktest.Receipt, 1),
			Document: fmt.Appendf(nil, `{"n":%d,"_meta":{"approximateReceiveCount":%d}}`, n, receiveCount),
		}
		it.UserKey, it.HasPart, it.Part = "shared", true, part
		return it
	}
	for _, body := range []config.Body{config.BodyArray, config.BodyObject} {
		h := serve(t, accept)
		keyOf := func(items ...capture.Item) string {
			layer := sink.New(destination(t, h.URL, config.Sink{Body: body}), sink.Options{})
			if err := layer.Write(t.Context(), items); err != nil {
				t.Fatal(err)
			}
			if err := layer.Close(t.Context()); err != nil {
				t.Fatal(err)
			}
			return h.seen()[len(h.seen())-1].Header.Get("Idempotency-Key")
		}
		first := keyOf(item("q", "m", 0, 1, 1))
		if again := keyOf(item("q", "m", 0, 1, 2)); again != first {
			t.Errorf("%s: %s, and %s on a redelivery", body, first, again)
		}
		for _, other := range []capture.Item{item("r", "m", 0, 1, 1), item("q", "n", 0, 1, 1), item("q", "m", 1, 1, 1), item("q", "m", 0, 2, 1)} {
			if keyOf(other) == first {
				t.Errorf("%s: %s of %s has the key of another document", body, other.Key(), other.QueueURL)
			}
		}
		if body != config.BodyObject && keyOf(item("q", "m", 0, 1, 1), item("q", "n", 0, 2, 1)) != keyOf(item("q", "n", 0, 2, 2), item("q", "m", 0, 1, 2)) {
			t.Errorf("%s: the key depends on the order of a batch", body)
		}
	}
}
