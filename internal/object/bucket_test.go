package object_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/object"
	"source-sqs/tests/buckettest"
)

// behind returns a bucket whose requests go to front first, which reports whether it has answered.
func behind(t *testing.T, server *buckettest.Server, name string, front func(http.ResponseWriter, *http.Request) bool) *object.Bucket {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !front(w, r) {
			r.URL.Path = strings.Replace(r.URL.Path, name, buckettest.Name, 1)
			server.Handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	return object.NewBucket(server.Account.S3(connect.Access{Endpoint: proxy.URL}), name, "", func(o *s3.Options) { o.Retryer = retry.OnlyForClock() })
}

func refuse(w http.ResponseWriter, status int, code string) bool {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
	return true
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAServerThatRefusesMD5GetsACRC32(t *testing.T) {
	server := buckettest.Start(t)
	var refusals atomic.Int32
	b := behind(t, server, buckettest.Name, func(w http.ResponseWriter, r *http.Request) bool {
		return r.Header.Get("Content-Md5") != "" && refusals.Add(1) > 0 && refuse(w, http.StatusNotImplemented, "NotImplemented")
	})
	for _, key := range []string{"a", "b"} {
		must(t, b.Put(t.Context(), key, "text/plain", []byte("123456789")))
	}
	if sum := server.Requests()[1].Header.Get("X-Amz-Checksum-Crc32"); sum != "y/Q5Jg==" || refusals.Load() != 1 || server.Get("b") != "123456789" {
		t.Errorf("the checksum is %q after %d refusals, and the object holds %q", sum, refusals.Load(), server.Get("b"))
	}
}

func TestErrorsAreClassifiedAndLeftToTheCaller(t *testing.T) {
	for _, c := range []struct {
		status    int
		code      string
		permanent bool
	}{{501, "NotImplemented", true}, {500, "InternalError", false}, {503, "SlowDown", false}, {400, "BadDigest", false}, {403, "RequestTimeTooSkewed", true}} {
		var reads atomic.Int32
		b := behind(t, buckettest.Start(t), buckettest.Name, func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodGet {
				reads.Add(1)
			}
			return refuse(w, c.status, c.code)
		})
		_, open := b.Open(t.Context(), "a")
		_, stream := b.Stream(t.Context(), object.StreamRequest{Key: "a"})
		for _, err := range []error{open, stream, b.Put(t.Context(), "a", "text/plain", nil)} {
			if err == nil || awserr.Permanent(err) != c.permanent || reads.Load() != 2 {
				t.Errorf("%+v gives %v after %d reads", c, err, reads.Load())
			}
		}
	}
}

func TestAWrongClockIsCorrectedOnce(t *testing.T) {
	for _, ahead := range []time.Duration{time.Hour, -time.Hour} {
		var refusals atomic.Int32
		b := behind(t, buckettest.Start(t), buckettest.Name, func(w http.ResponseWriter, r *http.Request) bool {
			now := time.Now().Add(ahead)
			w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
			signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
			r.Header.Del("X-Amz-Date") // which the fake would compare with the real time
			return now.Sub(signed).Abs() > 15*time.Minute && refusals.Add(1) > 0 && refuse(w, http.StatusForbidden, "RequestTimeTooSkewed")
		})
		must(t, b.Put(t.Context(), "a", "text/plain", []byte("text")))
		download, err := b.Stream(t.Context(), object.StreamRequest{Key: "a"})
		must(t, err)
		content, err := io.ReadAll(download)
		download.Close()
		if string(content) != "text" || refusals.Load() != 1 {
			t.Errorf("read %q and %v after %d refusals", content, err, refusals.Load())
		}
	}
}

func TestADirectoryBucket(t *testing.T) {
	server := buckettest.Start(t)
	b := behind(t, server, "archive--usw2-az1--x-s3", func(w http.ResponseWriter, r *http.Request) bool {
		switch query := r.URL.Query(); {
		case query.Has("session"):
			_, _ = io.WriteString(w, `<CreateSessionResult><Credentials><AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey>
<SessionToken>c</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></CreateSessionResult>`)
		case r.Header.Get("Content-Md5") != "", query.Has("start-after"), query.Has("prefix") && query.Get("prefix") != "in/":
			t.Errorf("a directory bucket does not support %s %s", r.Method, r.URL)
		case query.Has("prefix"):
			_, _ = io.WriteString(w, "<ListBucketResult>")
			for _, key := range []string{"in/a3", "in/b", "in/a1", "in/a2"} {
				_, _ = fmt.Fprintf(w, "<Contents><Key>%s</Key></Contents>", key)
			}
			_, _ = io.WriteString(w, "</ListBucketResult>")
		default:
			return false
		}
		return true
	})
	must(t, b.Check(t.Context(), "in/a"))
	must(t, b.Put(t.Context(), "in/a4", "text/plain", []byte("text")))
	var keys []string
	for object, err := range b.ListAfter(t.Context(), "in/a", "in/a1") {
		must(t, err)
		keys = append(keys, object.Key)
	}
	if !slices.Equal(keys, []string{"in/a2", "in/a3"}) || server.Get("in/a4") != "text" {
		t.Errorf("listed %q, and stored %q", keys, server.Keys())
	}
}

func TestOptionsThatAllowNoEndpointArePermanent(t *testing.T) {
	client := buckettest.Start(t).Account.S3(connect.Access{})
	b := object.NewBucket(client, buckettest.Name, "", func(o *s3.Options) { o.UseAccelerate = true })
	if err := b.Check(t.Context(), ""); !awserr.Permanent(err) {
		t.Errorf("got %v", err)
	}
}
