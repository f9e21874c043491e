package s3event

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/object"
	"source-sqs/tests/buckettest"
)

const content = "0123456789abcdefghijklmnopqrstuvwxyz"

var announced = Object{Bucket: buckettest.Name, Key: "key"}

type fixture struct {
	*buckettest.Server
	t        *testing.T
	from     *object.Bucket
	attempts []int // that were reported as failed
}

// start serves an object through a handler, which gets the number of each request, from 1.
func start(t *testing.T, handle func(f *fixture, number int64, w http.ResponseWriter, r *http.Request)) *fixture {
	f := &fixture{Server: buckettest.Start(t), t: t}
	f.Put(announced.Key, content)
	if handle != nil {
		var requests atomic.Int64
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(f, requests.Add(1), w, r) }))
		t.Cleanup(front.Close)
		f.Account.Endpoint = front.URL
	}
	f.connect(http.DefaultClient)
	return f
}

func (f *fixture) connect(client s3.HTTPClient) {
	f.from = object.NewBucket(s3.NewFromConfig(f.Account.Config, func(o *s3.Options) {
		o.BaseEndpoint, o.UsePathStyle, o.Retryer, o.HTTPClient = &f.Account.Endpoint, true, aws.NopRetryer{}, client
	}), buckettest.Name, "")
}

func (f *fixture) retryOnce(attempt int, _ error) bool {
	f.attempts = append(f.attempts, attempt)
	return attempt == 1
}

func (f *fixture) read(o Object) (key, text string, err error) {
	r, err := Open(f.t.Context(), f.from, o, f.retryOnce)
	if err != nil {
		return "", "", err
	}
	defer func() { _ = r.Close() }()
	all, err := io.ReadAll(r)
	return r.Key, string(all), err
}

func (f *fixture) want(o Object, wantKey, wantText string) {
	f.t.Helper()
	if key, text, err := f.read(o); key != wantKey || text != wantText || err != nil {
		f.t.Errorf("got %q under %q and %v, want %q under %q", text, key, err, wantText, wantKey)
	}
}

// serveUpTo breaks the connection after limit bytes of the body, unless it has fewer.
func (f *fixture) serveUpTo(limit int, w http.ResponseWriter, r *http.Request, withoutHeaders ...string) {
	answer := httptest.NewRecorder()
	f.Handler.ServeHTTP(answer, r)
	for name, values := range answer.Header() {
		if !slices.Contains(withoutHeaders, name) {
			w.Header()[name] = values
		}
	}
	w.WriteHeader(answer.Code)
	if _, err := io.CopyN(w, answer.Body, int64(limit)); err == nil {
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func wantObjectError(t *testing.T, err error, denied bool, text string) {
	t.Helper()
	if got, ok := errors.AsType[*ObjectError](err); !ok || got.Denied != denied || !strings.Contains(got.Error(), text) {
		t.Errorf("got %#v, want an ObjectError about %q with Denied %t", err, text, denied)
	}
}

func TestOpenReadsTheAnnouncedVersion(t *testing.T) {
	f := start(t, nil)
	version := f.PutVersion("a", "first")
	f.PutVersion("a", "second")
	f.want(Object{Key: "a", version: version}, "a", "first")
	f.want(Object{Key: "a"}, "a", "second")
}

func TestOpenTriesBothSpellingsOfAnEventBridgeKey(t *testing.T) {
	f := start(t, func(f *fixture, _ int64, w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "denied ") {
			refuse(w, http.StatusForbidden, "AccessDenied")
			return
		}
		f.Handler.ServeHTTP(w, r)
	})
	for _, key := range []string{"decoded a", "literal+a", "denied+a", "both a", "both+a", "unsafe%00"} {
		f.Put(key, key)
	}
	announce := func(key, announcedContent string) Object {
		n, _ := Parse([]byte(eventBridge("Object Created", fmt.Sprintf(`{"key":%q,"etag":"%x"}`, key, md5.Sum([]byte(announcedContent))))))
		return n.Objects[0]
	}
	f.want(announce("decoded+a", "decoded a"), "decoded a", "decoded a")
	for _, key := range []string{"literal+a", "denied+a", "both+a", "unsafe%00"} {
		f.want(announce(key, key), key, key)
	}
	_, _, err := f.read(announce("denied+b", ""))
	wantObjectError(t, err, true, "s3:ListBucket")
	_, _, err = f.read(announce("missing+b", ""))
	wantObjectError(t, err, false, "does not exist")
}

func TestTheObjectsOwnErrorsAreToldFromOthers(t *testing.T) {
	for _, test := range []struct {
		status       int
		code, reason string
	}{
		{404, "NoSuchKey", "does not exist"},
		{404, "NoSuchVersion", "version"},
		{400, "InvalidArgument", "version"},
		{403, "InvalidObjectState", "archived"},
		{403, "AccessDenied", "s3:GetObjectVersion"},
		{404, "NoSuchBucket", ""},
		{403, "InvalidAccessKeyId", ""},
		{503, "SlowDown", ""},
	} {
		f := start(t, nil)
		f.Refuse(http.MethodGet, test.status, test.code)
		_, _, err := f.read(Object{Key: "key", version: "v"})
		if test.reason != "" {
			wantObjectError(t, err, test.code == "AccessDenied", test.reason)
		} else if _, own := errors.AsType[*ObjectError](err); own || err == nil {
			t.Errorf("%s gave %#v", test.code, err)
		}
	}
}

func TestBrokenDownloadResumes(t *testing.T) {
	t.Run("with Range and If-Match", func(t *testing.T) {
		f := start(t, func(f *fixture, _ int64, w http.ResponseWriter, r *http.Request) { f.serveUpTo(10, w, r) })
		f.want(announced, announced.Key, content)
		last := f.Requests()[3].Header
		if last.Get("Range") != "bytes=30-" || last.Get("If-Match") != fmt.Sprintf(`"%x"`, md5.Sum([]byte(content))) {
			t.Errorf("the last request had %v", last)
		}
		if !slices.Equal(f.attempts, []int{1, 1, 1}) {
			t.Errorf("the attempts were %v, want the count to restart after progress", f.attempts)
		}
	})
	t.Run("if Range is ignored", func(t *testing.T) {
		start(t, func(f *fixture, number int64, w http.ResponseWriter, r *http.Request) {
			r.Header.Del("Range")
			f.serveUpTo(10*int(number), w, r)
		}).want(announced, announced.Key, content)
	})
	t.Run("after the last byte of a chunked response", func(t *testing.T) {
		start(t, func(f *fixture, number int64, w http.ResponseWriter, r *http.Request) {
			f.serveUpTo(len(content)+1000*int(number-1), w, r, "Content-Length")
		}).want(announced, announced.Key, content)
	})
}

func TestReplacedObjectIsNotJoinedToTheOldOne(t *testing.T) {
	for _, honoursIfMatch := range []bool{true, false} {
		f := start(t, func(f *fixture, number int64, w http.ResponseWriter, r *http.Request) {
			if number > 1 && honoursIfMatch {
				refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
				return
			}
			r.Header.Del("If-Match")
			defer f.Put(announced.Key, strings.ToUpper(content))
			f.serveUpTo(20, w, r)
		})
		_, text, err := f.read(announced)
		wantObjectError(t, err, false, "overwritten")
		if text != content[:20] {
			t.Errorf("read %q", text)
		}
	}
}

func TestGivingUpIsNotTheEndOfTheObject(t *testing.T) {
	f := start(t, func(f *fixture, _ int64, w http.ResponseWriter, r *http.Request) { f.serveUpTo(0, w, r) })
	if _, _, err := f.read(announced); err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestOpenFollowsTheBucketsRegion(t *testing.T) {
	start(t, func(f *fixture, _ int64, w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
			return
		}
		f.Handler.ServeHTTP(w, r)
	}).want(announced, announced.Key, content)
}

// stallAfter serves the object without a network, which a fake clock needs. Each response stalls after limit bytes.
func (f *fixture) stallAfter(limit int64) {
	f.connect(smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
		answer := httptest.NewRecorder()
		f.Handler.ServeHTTP(answer, r)
		response := answer.Result()
		body, sender := io.Pipe()
		response.Body = body
		context.AfterFunc(r.Context(), func() { sender.CloseWithError(r.Context().Err()) })
		go func() {
			if _, err := io.CopyN(sender, answer.Body, limit); err != nil {
				_ = sender.Close()
			}
		}()
		return response, nil
	}))
}

func TestOnlyAStalledServerTimesOut(t *testing.T) {
	f := start(t, nil)
	f.stallAfter(20)
	synctest.Test(t, func(t *testing.T) {
		r, err := Open(t.Context(), f.from, announced, f.retryOnce)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = r.Close() }()
		var text strings.Builder
		for err == nil {
			time.Sleep(time.Hour)
			_, err = io.CopyN(&text, r, 5)
		}
		if !errors.Is(err, io.EOF) || text.String() != content || len(f.Requests()) != 2 {
			t.Errorf("read %q and %v in %d requests, want two", text.String(), err, len(f.Requests()))
		}
	})
}

func TestCancellingEndsAStalledRead(t *testing.T) {
	f := start(t, nil)
	f.stallAfter(20)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r, err := Open(ctx, f.from, announced, f.retryOnce)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = r.Close() }()
		if _, err := io.ReadAll(r); !errors.Is(err, context.DeadlineExceeded) || len(f.attempts) > 0 {
			t.Errorf("got %v after the attempts %v", err, f.attempts)
		}
	})
}
