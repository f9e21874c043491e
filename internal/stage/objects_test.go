package stage

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/connect"
	"source-sqs/tests/buckettest"
)

// follow returns the object at key, or the reason why it cannot be read.
func follow(t *testing.T, account connect.Account, key string) (string, error) {
	t.Helper()
	binding := both()
	s := bind(t, Options{S3: account.Payloads()}, *binding)
	s.Retry = func(context.Context, int, error) bool { return false }
	results, err := collect(s.Run(t.Context(), withBody(pointer(buckettest.Name, key))))
	if err != nil {
		return "", err
	}
	failure := results[0].Failure
	if failure == nil {
		var doc struct{ Body string }
		err := json.Unmarshal(results[0].Document, &doc)
		return doc.Body, err
	}
	for reason, words := range map[string]string{
		"invalidKey": "object's key", "notText": "not UTF-8", "tooLarge": "larger than", "missing": "does not exist",
		"archived": "archived", "denied": "s3:GetObject on its objects, s3:ListBucket", "undecryptable": "KMS key cannot",
	} {
		if strings.Contains(failure.Reason, words) {
			return reason, nil
		}
	}
	return failure.Reason, nil
}

// serve returns an account whose S3 is the handler.
func serve(t *testing.T, handler http.HandlerFunc) connect.Account {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	account := buckettest.Start(t).Account
	account.Endpoint = server.URL
	return account
}

func TestAKeyReachesExactlyItsObject(t *testing.T) {
	account := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		_, _ = io.WriteString(w, r.Method+" "+r.URL.Path+" "+r.URL.RawQuery)
	})
	for _, key := range []string{
		"k", "a/b", "/a", "a/", "a//b", "./a", "a/./b", "a/../b", "..a", "...", "a?acl", "a#b", "%2e%2e/a", "100%", "a+b c", `..\a`,
		"é\r\n", "{Key+}", strings.Repeat("k", 1024),
	} {
		if got, err := follow(t, account, key); got != "GET /bucket/"+key+" x-id=GetObject" {
			t.Errorf("%q asked for %q: %v", key, got, err)
		}
	}
}

func TestAKeyThatNamesNoObjectIsNotAskedFor(t *testing.T) {
	server := buckettest.Start(t)
	for _, key := range []string{"", "/", "//", ".", "..", "a/..", "../other/k", "/../other/k", "a//../../k", "../bucket/k", "a\x00", "a\x1b", "a\uffff", strings.Repeat("é", 513)} {
		if got, err := follow(t, server.Account, key); got != "invalidKey" || err != nil || len(server.Requests()) > 0 {
			t.Fatalf("%q gave %q and %v", key, got, err)
		}
	}
}

func TestObjects(t *testing.T) {
	server := buckettest.Start(t)
	largest := strings.Repeat("x", MaxPayload)
	for key, content := range map[string]string{"empty": "", "text": "é", "binary": "\x1f\x8b", "largest": largest, "larger": largest + "x"} {
		server.Put(key, content)
	}
	for key, want := range map[string]string{"empty": "", "text": "é", "binary": "notText", "largest": largest, "larger": "tooLarge", "absent": "missing"} {
		if got, err := follow(t, server.Account, key); got != want || err != nil {
			t.Errorf("%s gave %.20q and %v", key, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	server := buckettest.Start(t)
	for _, c := range []struct {
		status             int
		code, reason, hint string
	}{
		{403, "InvalidObjectState", "archived", ""},
		{400, "InvalidURI", "invalidKey", ""},
		{403, "AccessDenied", "denied", ""},
		{400, "KMS.DisabledException", "undecryptable", ""},
		{404, "NoSuchBucket", "", "payloadBuckets"},
	} {
		server.Refuse(http.MethodGet, c.status, c.code)
		got, err := follow(t, server.Account, "k")
		if c.reason != "" && (got != c.reason || err != nil) || c.hint != "" && (!awserr.Permanent(err) || !strings.Contains(err.Error(), c.hint)) {
			t.Errorf("%s gave %q and %v", c.code, got, err)
		}
	}
}

func TestAnswersOfOtherShapes(t *testing.T) {
	const retry = "a transient error"
	chunk := func(size int) string {
		return strconv.FormatInt(int64(size), 16) + "\r\n" + strings.Repeat("x", size) + "\r\n"
	}
	for answer, want := range map[string]string{
		"Content-Length: 9\r\n\r\npart":                            retry,
		"Transfer-Encoding: chunked\r\n\r\n" + chunk(2):            retry,
		"Connection: close\r\n\r\npart":                            retry,
		"Transfer-Encoding: chunked\r\n\r\n" + chunk(2) + chunk(0): "xx",
		"Transfer-Encoding: chunked\r\n\r\n" + chunk(MaxPayload+1): "tooLarge",
		"Content-Length: 2000000000\r\n\r\n":                       "tooLarge",
	} {
		got, err := follow(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nETag: \"1\"\r\n"+answer)
				_ = conn.Close()
			}
		}), "k")
		if err != nil && !awserr.Permanent(err) {
			got = retry
		}
		if got != want {
			t.Errorf("%.50q gave %.20q and %v, want %s", answer, got, err, want)
		}
	}
}

func TestTheLargestDocumentFitsFlow(t *testing.T) {
	server := buckettest.Start(t)
	server.Put("k", string(make([]byte, MaxPayload)))
	body := envelope(pointer(buckettest.Name, "k"), `,"Subject":"`+strings.Repeat("\u2028", 1<<20/3)+`"`)
	results, err := collect(bind(t, Options{S3: server.Account.Payloads()}, *both()).Run(t.Context(), withBody(body)))
	if size := len(results[0].Document); err != nil || results[0].Failure != nil || size < 6*MaxPayload || size > 60<<20 {
		t.Errorf("it has %d bytes: %v, %v", size, results[0].Failure, err)
	}
}
