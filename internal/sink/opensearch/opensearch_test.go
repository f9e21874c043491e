package opensearch

import (
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
)

const created = `{"index":{"status":201}}`

var signing = aws.Config{Region: "eu-west-1", Credentials: credentials.NewStaticCredentialsProvider("AKIDFAKE", "fake-secret", "fake-session")}

// open returns a destination whose server hands each request, with its body, to answer.
func open(t *testing.T, c config.Sink, answer func(r *http.Request, body string) (int, string)) sink.Destination {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, reply := answer(r, string(body))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL + "/search")
	d, err := New(address, "orders", c, signing, false)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func answering(t *testing.T, status int, reply string) sink.Destination {
	return open(t, config.Sink{}, func(*http.Request, string) (int, string) { return status, reply })
}

func reply(items ...string) string { return `{"items":[` + strings.Join(items, ",") + `]}` }

func failed(status int, errorType, reason string) string {
	return fmt.Sprintf(`{"index":{"status":%d,"error":{"type":%q,"reason":%q}}}`, status, errorType, reason)
}

func batch(documents ...string) *sink.Batch {
	b := new(sink.Batch)
	for i, document := range documents {
		b.Records = append(b.Records, &sink.Record{QueueURL: "http://127.0.0.1/0/q", Key: fmt.Sprint(i), Document: []byte(document)})
	}
	return b
}

func outcome(err error) string {
	switch _, rejected := errors.AsType[*reject.Error](err); {
	case err == nil:
		return "stored"
	case rejected:
		return "rejected"
	case sink.IsPermanent(err):
		return "permanent"
	}
	return "transient"
}

func TestEachItemIsJudgedByItself(t *testing.T) {
	const argument = "illegal_argument_exception"
	for _, c := range []struct{ item, write, check string }{
		{`{"index":{"status":200}}`, "stored", "stored"},
		{failed(400, "mapper_parsing_exception", "failed to parse field [n] of type [long]"), "rejected", "stored"},
		{failed(400, "strict_dynamic_mapping_exception", "mapping set to strict"), "rejected", "stored"},
		{failed(400, argument, "mapper [mix\n] cannot be changed from type [long] to [text]"), "rejected", "stored"},
		{failed(400, argument, "can't merge a non object mapping [mix] with an object mapping"), "rejected", "stored"},
		{failed(400, argument, "Limit of total fields [1000] has been exceeded"), "rejected", "stored"},
		{failed(400, argument, `Document contains at least one immense term in field="k"`), "rejected", "stored"},
		{failed(400, argument, "object field starting or ending with a [.] makes object resolution ambiguous: [a..a]"), "rejected", "stored"},
		{failed(400, argument, "unable to convert [x] to integer"), "rejected", "stored"},
		{failed(400, argument, "only write ops with an op_type of create are allowed in data streams"), "permanent", "permanent"},
		{failed(400, argument, "Document ID is not supported in create/index operation request"), "permanent", "permanent"},
		{failed(400, argument, "no write index is defined for alias [orders]"), "permanent", "permanent"},
		{failed(400, argument, "pipeline with id [p] does not exist"), "permanent", "stored"},
		{failed(400, argument, "Inconsistency of field data structures across documents for field [_primary_term]"), "permanent", "stored"},
		{failed(400, "mapper_parsing_exception", "analyzer [nope] has not been configured in mappings"), "permanent", "stored"},
		{failed(400, "invalid_index_name_exception", "Invalid index name [orders]"), "permanent", "permanent"},
		{failed(400, "index_closed_exception", "closed"), "permanent", "permanent"},
		{failed(403, "cluster_block_exception", "blocked by: [FORBIDDEN/8/index write (api)];"), "permanent", "permanent"},
		{failed(403, "security_exception", "no permissions"), "permanent", "stored"},
		{failed(404, "index_not_found_exception", "no such index [orders]"), "permanent", "stored"},
		{failed(409, "version_conflict_engine_exception", "version conflict"), "transient", "stored"},
		{failed(429, "cluster_block_exception", "disk usage exceeded flood-stage watermark"), "transient", "transient"},
		{failed(503, "unavailable_shards_exception", "primary shard is not active"), "transient", "stored"},
		{failed(500, "mapper_parsing_exception", "not with this status"), "transient", "stored"},
		{failed(201, "odd", "an error beside a good status"), "permanent", "stored"},
		{`{"index":{"status":400}}`, "rejected", "stored"},
		{failed(400, argument, "mapper [total] of different type, current_type [long], merged_type [text]"), "rejected", "stored"},
		{failed(400, "document_parsing_exception", "[1:9] failed to parse field [n] of type [long]"), "rejected", "stored"},
		{failed(400, "never_seen_exception", "in new words"), "rejected", "stored"},
		{failed(400, "mapper_parsing_exception", "Preview of field's value: 'a caused by No handler for type ['"), "rejected", "stored"},
		{failed(400, "validation_exception", "Validation Failed: 1: this action would add [2] total shards"), "permanent", "stored"},
		{failed(400, "routing_missing_exception", "routing is required for [orders]/[1]"), "permanent", "stored"},
		{failed(403, "security_exception", "Request throttled due to too many requests"), "transient", "stored"},
	} {
		b := batch("{}", "{}", "{}")
		err := answering(t, 200, reply(created, c.item, created)).Write(t.Context(), b)
		if err := errors.Join(err, b.Records[0].Failure(), b.Records[2].Failure()); err != nil {
			t.Errorf("%s spoiled its neighbours: %v", c.item, err)
		}
		if err := b.Records[1].Failure(); outcome(err) != c.write {
			t.Errorf("%s gave %v, want it %s", c.item, err, c.write)
		}

		// Only what is surely the index's fault fails the whole, which can end a capture.
		sure := c.write == "permanent" && !strings.HasSuffix(b.Records[1].Failure().Error(), uncertainHint)
		alone := answering(t, 200, reply(c.item))
		if err := alone.Write(t.Context(), batch("{}")); (err != nil) != sure {
			t.Errorf("%s on every item gave %v for the whole", c.item, err)
		}
		if err := alone.Check(t.Context()); outcome(err) != c.check {
			t.Errorf("%s made the check give %v", c.item, err)
		}
	}
}

func TestARejectionHasDataPreppersMessage(t *testing.T) {
	b := batch("{}")
	item := `{"index":{"status":400,"error":{"type":"mapper_parsing_exception","reason":"a","caused_by":{"reason":null,"caused_by":{"reason":"c"}}}}}`
	err := answering(t, 200, reply(item)).Write(t.Context(), b)
	got, ok := errors.AsType[*reject.Error](b.Records[0].Failure())
	if err != nil || !ok || !reflect.DeepEqual(*got, reject.Error{Status: 400, Type: "mapper_parsing_exception", Detail: "a caused by unknown caused by c"}) {
		t.Errorf("got %v and %v", err, got)
	}
}

func TestARequestThatFailsWholeStoresNothing(t *testing.T) {
	for _, c := range []struct {
		status      int
		reply, want string
	}{
		{413, "", "rejected"},
		{400, `{"error":{"type":"action_request_validation_exception","reason":"index is missing"},"status":400}`, "permanent"},
		{401, "Unauthorized", "permanent"},
		{403, `{"message":"Request throttled due to too many requests"}`, "transient"},
		{403, `{"message":"User is not authorized"}`, "permanent"},
		{406, `{"error":"Content-Type header is not supported","status":406}`, "permanent"},
		{429, `{"error":{"type":"circuit_breaking_exception","reason":"Data too large"},"status":429}`, "transient"},
		{502, reply(created, created), "transient"},
		{200, "", "transient"},
		{200, "<html>Sign in</html>", "transient"},
		{200, `{"errors":false}`, "transient"},
		{200, reply(created), "transient"},
		{200, reply(created, created, created), "transient"},
		{200, reply(created, `{"index":{}}`), "transient"},
		{200, reply(created, "null"), "transient"},
		{200, reply(created, created)[:40], "transient"},
		{200, reply(created, created) + strings.Repeat(" ", 1<<20), "transient"},
	} {
		if err := answering(t, c.status, c.reply).Write(t.Context(), batch("{}", "{}")); outcome(err) != c.want {
			t.Errorf("%d %.80s gave %v, want it %s", c.status, c.reply, err, c.want)
		}
	}
}

func TestCheckFindsAServerThatIsNotOpenSearch(t *testing.T) {
	if err := answering(t, 200, "<html>").Check(t.Context()); !sink.IsPermanent(err) {
		t.Errorf("got %v", err)
	}
}

func TestCheckWaitsOutThrottling(t *testing.T) {
	if err := answering(t, 403, "403 Request throttled due to too many requests /_bulk").Check(t.Context()); outcome(err) != "transient" {
		t.Errorf("got %v", err)
	}
}

func TestFailuresDoNotQuoteTheDocument(t *testing.T) {
	const document, reason = `{"name":"Lovelace"}`, "cannot take 'Lovelace'"
	item := batch(document, "{}")
	_ = answering(t, 200, reply(failed(500, "script_exception", reason), created)).Write(t.Context(), item)
	whole := answering(t, 500, `{"error":{"type":"script_exception","reason":"`+reason+`"}}`).Write(t.Context(), batch(document))
	for _, err := range []error{item.Records[0].Failure(), whole} {
		if !strings.Contains(fmt.Sprint(err), "(script_exception: cannot take '[...]')") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheRequest(t *testing.T) {
	c := config.Sink{Username: "writer", Password: "p:ss", Gzip: true}
	d := open(t, c, func(r *http.Request, body string) (int, string) {
		var plain []byte
		if unzipped, err := gzip.NewReader(strings.NewReader(body)); err == nil {
			plain, _ = io.ReadAll(unzipped)
		}
		const want = `{"index":{"_id":"q/\"}\n/1"}}` + "\n{\"n\":1}\n" + `{"index":{"_id":"q/2"}}` + "\n{\"n\":3}\n"
		user, password, _ := r.BasicAuth()
		if string(plain) != want || r.URL.Path != "/search/orders/_bulk" || user != "writer" || password != "p:ss" {
			t.Errorf("%s as %s:%s was sent:\n%s", r.URL, user, password, plain)
		}
		return 200, reply(created, failed(503, "unavailable_shards_exception", "wait"))
	})
	b := batch(`{"n":1}`, `{"_primary_term":1}`, `{"n":3}`)
	b.Records[0].Key = "\"}\n/1"
	if err := d.Write(t.Context(), b); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"stored", "rejected", "transient"} {
		if err := b.Records[i].Failure(); outcome(err) != want {
			t.Errorf("record %d gave %v, want it %s", i, err, want)
		}
	}
}

func TestSignatureHoldsAtTheServer(t *testing.T) {
	for _, c := range []config.Sink{{SigV4: "es"}, {SigV4: "aoss", Gzip: true}} {
		d := open(t, c, func(r *http.Request, body string) (int, string) {
			// Sign what arrived anew, with no Content-Length.
			again, _ := http.NewRequest(r.Method, "http://"+r.Host+r.RequestURI, nil)
			for _, name := range []string{"Accept", "Content-Type", "Content-Encoding"} {
				if value := r.Header.Get(name); value != "" {
					again.Header.Set(name, value)
				}
			}
			hash := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
			again.Header.Set("X-Amz-Content-Sha256", hash)
			keys, _ := signing.Credentials.Retrieve(r.Context())
			at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
			err := v4.NewSigner().SignHTTP(r.Context(), keys, again, hash, c.SigV4, "eu-west-1", at)
			if got, want := r.Header.Get("Authorization"), again.Header.Get("Authorization"); err != nil || got != want || r.ContentLength != int64(len(body)) {
				t.Errorf("signed %s\nwant   %s (%v)", got, want, err)
			}
			return 200, reply(created)
		})
		if err := d.Write(t.Context(), batch(`{"n":1}`)); err != nil {
			t.Error(err)
		}
	}
}

func TestSecretsThatTheServerRepeatsAreNotShown(t *testing.T) {
	for secret, c := range map[string]config.Sink{"hunter22": {Username: "writer", Password: "hunter22"}, "fake-session": {SigV4: "es"}} {
		d := open(t, c, func(r *http.Request, _ string) (int, string) {
			_, password, _ := r.BasicAuth()
			return 403, "refused " + cmp.Or(password, "x-amz-security-token:"+r.Header.Get("X-Amz-Security-Token"))
		})
		if err := d.Check(t.Context()); !sink.IsPermanent(err) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNewRefusesWhatCannotWork(t *testing.T) {
	server := &url.URL{Scheme: "http", Host: "127.0.0.1"}
	for _, index := range []string{"", "..", "Orders", "_x", "a b", "a,b", "a*", "a:b", "a#b", strings.Repeat("a", 256)} {
		if _, err := New(server, index, config.Sink{}, aws.Config{}, false); err == nil {
			t.Errorf("the index %q was accepted", index)
		}
	}
}
