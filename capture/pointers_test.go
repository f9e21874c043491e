package capture_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/sirupsen/logrus"

	"source-sqs/capture"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// A payloadFixture is a fixture whose messages point into gofakes3, on the same virtual clock.
type payloadFixture struct {
	*fixture
	backend *s3mem.Backend
	handler http.Handler
	alter   func(*http.Request, *http.Response) // if set, may delay or change an answer

	open, mostOpen, bytesRead atomic.Int64 // of downloads

	mu        sync.Mutex
	unsettled map[string]int // by FIFO group
}

func withPayloads(t *testing.T, test func(t *testing.T, f *payloadFixture)) {
	withFixture(t, localsqs.Options{}, func(t *testing.T, plain *fixture) {
		f := &payloadFixture{fixture: plain, backend: s3mem.New(), unsettled: map[string]int{}}
		if err := f.backend.CreateBucket("payloads"); err != nil {
			t.Fatal(err)
		}
		f.handler = gofakes3.New(f.backend).Server()
		f.options.S3 = s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), HTTPClient: f})
		test(t, f)
	})
}

// pointers binds a queue of count pointers to one object of about size bytes.
func (f *payloadFixture) pointers(name string, count, groups, size int) {
	f.queue(name, 2*time.Second, 0, 0)
	binding := &f.options.Bindings[len(f.options.Bindings)-1]
	binding.Unwrap, binding.PayloadBuckets = []spec.Wrapper{spec.WrapperS3}, []string{"payloads"}
	content := `{"whole":"` + strings.Repeat("x", size-len(`{"whole":""}`)) + `"}`
	if _, err := f.backend.PutObject("payloads", "object", map[string]string{}, strings.NewReader(content), int64(size), nil); err != nil {
		f.t.Fatal(err)
	}
	for n := range count {
		message := localsqs.Message{Body: pointerTo("payloads", "object")}
		if groups > 0 {
			message.GroupID, message.DeduplicationID = fmt.Sprint("g", n%groups), fmt.Sprint(n)
		}
		f.send(name, message)
	}
}

func pointerTo(bucket, key string) string {
	return fmt.Sprintf(`["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":%q,"s3Key":%q}]`, bucket, key)
}

// Do is the S3 client's transport. Answers overtake each other.
func (f *payloadFixture) Do(request *http.Request) (*http.Response, error) {
	open := f.open.Add(1)
	f.mu.Lock()
	f.mostOpen.Store(max(f.mostOpen.Load(), open))
	f.mu.Unlock()
	time.Sleep(time.Duration(50-open%10*4) * time.Millisecond)
	recorder := httptest.NewRecorder()
	f.handler.ServeHTTP(recorder, request)
	response := recorder.Result()
	if f.alter != nil {
		f.alter(request, response)
	}
	body := response.Body
	response.Body = download{
		read: func(p []byte) (int, error) {
			n, err := body.Read(p)
			f.bytesRead.Add(int64(n))
			return n, err
		},
		close: sync.OnceFunc(func() { f.open.Add(-1) }),
	}
	return response, nil
}

type download struct {
	read  func([]byte) (int, error)
	close func()
}

func (d download) Read(p []byte) (int, error) { return d.read(p) }
func (d download) Close() error               { d.close(); return nil }

func refuse(response *http.Response, status int, code string) {
	response.StatusCode, response.ContentLength = status, -1
	response.Body = io.NopCloser(strings.NewReader("<Error><Code>" + code + "</Code></Error>"))
}

func stall(request *http.Request, response *http.Response) {
	response.Body = download{read: func([]byte) (int, error) {
		<-request.Context().Done()
		return 0, request.Context().Err()
	}}
}

// start runs the engine into a sink that also checks the documents, and the contract about groups.
func (f *payloadFixture) start() {
	ctx, stop := context.WithCancel(f.t.Context())
	f.engine, f.stop, f.result = capture.New(f.server.Client(), checkedSink{f.sink, f}, f.options), stop, make(chan error, 1)
	go func() { f.result <- f.engine.Run(ctx) }()
}

// finish waits for a drain to capture each of so many messages once.
func (f *payloadFixture) finish(messages int) {
	f.t.Helper()
	if err := f.wait(); err != nil {
		f.t.Fatal(err)
	}
	f.wantAllCaptured(messages)
	if open := f.open.Load(); open != 0 {
		f.t.Errorf("%d downloads were left open", open)
	}
}

func (f *payloadFixture) startDrain() {
	f.options.Drain = true
	f.start()
}

type checkedSink struct {
	*testSink
	f *payloadFixture
}

func (s checkedSink) Write(ctx context.Context, items []capture.Item) error {
	s.f.mu.Lock()
	for _, item := range items {
		if item.Group != "" && s.f.unsettled[item.Group] > 0 {
			s.t.Errorf("group %s is in two Writes at once", item.Group)
		}
		if text := string(item.Document); !strings.HasPrefix(text, `{"whole":"`) || !strings.HasSuffix(text, `"s3":{"bucket":"payloads","key":"object"}}}`) || item.Message.Body[0] != '[' {
			s.t.Errorf("the document is %.40s, of the message %.40s", text, item.Message.Body)
		}
	}
	for i, item := range items {
		s.f.unsettled[item.Group]++
		items[i].Receipt = countedReceipt{item.Receipt, s.f, item.Group}
	}
	s.f.mu.Unlock()
	return s.testSink.Write(ctx, items)
}

type countedReceipt struct {
	capture.Receipt
	f     *payloadFixture
	group string
}

func (c countedReceipt) settle() capture.Receipt {
	c.f.mu.Lock()
	defer c.f.mu.Unlock()
	c.f.unsettled[c.group]--
	return c.Receipt
}

func (c countedReceipt) Commit()              { c.settle().Commit() }
func (c countedReceipt) Decline(reason error) { c.settle().Decline(reason) }

func TestFetchesOverlapWithinTheirBoundAndKeepOrder(t *testing.T) {
	withPayloads(t, func(t *testing.T, f *payloadFixture) {
		f.pointers("standard", 1500, 0, 100)
		f.pointers("ordered.fifo", 300, 7, 100)
		f.startDrain()
		f.finish(1800)
		if most := f.mostOpen.Load(); most < 100 || most > 256 {
			t.Errorf("%d downloads at once", most)
		}
	})
}

func TestLargeObjectsOfAGroupAreWrittenInRounds(t *testing.T) {
	withPayloads(t, func(t *testing.T, f *payloadFixture) {
		f.pointers("ordered.fifo", 10, 2, 3<<20)
		f.sink.delay = 7 * time.Second // so that later downloads go stale
		var decisions atomic.Int64
		f.sink.decide = func(string) error {
			if decisions.Add(1) == 3 {
				return errors.New("not now")
			}
			return nil
		}
		f.startDrain()
		f.finish(10)
		if declined := f.engine.Stats()[0].Declined; declined < 2 {
			t.Errorf("%d were declined, want the one and its successors", declined)
		}
	})
}

func TestAStalledSinkBoundsWhatIsRead(t *testing.T) {
	withPayloads(t, func(t *testing.T, f *payloadFixture) {
		for q := range 12 {
			f.pointers(fmt.Sprint("q", q), 1, 0, stage.MaxPayload)
		}
		f.sink.blocked = make(chan struct{})
		f.startDrain()
		time.Sleep(time.Minute)
		if read := f.bytesRead.Load(); read == 0 || read > 32<<20 {
			t.Errorf("%d bytes were read", read)
		}
		close(f.sink.blocked)
		f.finish(12)
		f.wantNoRedelivery()
	})
}

func TestS3ErrorsAreRetried(t *testing.T) {
	for name, failure := range map[string]func(*http.Request, *http.Response){
		"outage": func(_ *http.Request, response *http.Response) { refuse(response, 503, "SlowDown") },
		"stall":  stall,
		"silence": func(request *http.Request, response *http.Response) {
			<-request.Context().Done()
			refuse(response, 500, "InternalError")
		},
		"truncation": func(_ *http.Request, response *http.Response) {
			response.Body = io.NopCloser(io.MultiReader(io.LimitReader(response.Body, 10), iotest.ErrReader(io.ErrUnexpectedEOF)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			withPayloads(t, func(t *testing.T, f *payloadFixture) {
				f.pointers("ordered.fifo", 25, 2, 100)
				recovered := time.Now().Add(3 * retry.CallTimeout)
				var requests atomic.Int64
				f.alter = func(request *http.Request, response *http.Response) {
					if requests.Add(1) > 5 && time.Now().Before(recovered) {
						failure(request, response)
					}
				}
				f.startDrain()
				f.finish(25)
				f.wantNoRedelivery()
				if f.logged(logrus.WarnLevel, "error:reading an object") == 0 {
					t.Error("nothing was logged")
				}
			})
		})
	}
}

func TestFailingDownloadsDoNotHoldUpOtherQueues(t *testing.T) {
	for name, c := range map[string]struct {
		bucket  string
		failure func(*http.Request, *http.Response)
	}{
		"a prefix that is throttled": {"payloads", func(_ *http.Request, response *http.Response) { refuse(response, 503, "SlowDown") }},
		"a bucket that hangs": {"other", func(request *http.Request, response *http.Response) {
			<-request.Context().Done()
			refuse(response, 500, "InternalError")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			withPayloads(t, func(_ *testing.T, f *payloadFixture) {
				for q := range 40 {
					f.pointers(fmt.Sprint("stuck", q), 0, 0, 100)
					f.options.Bindings[q].PayloadBuckets = []string{c.bucket}
					for range 10 {
						f.send(fmt.Sprint("stuck", q), localsqs.Message{Body: pointerTo(c.bucket, "down")})
					}
				}
				f.pointers("healthy", 0, 0, 100)
				f.alter = func(request *http.Request, response *http.Response) {
					if strings.HasSuffix(request.URL.Path, "/down") {
						c.failure(request, response)
					}
				}
				f.start()
				time.Sleep(22 * time.Second)
				if err := f.server.Fill("healthy", 25, localsqs.Message{Body: pointerTo("payloads", "object")}); err != nil {
					f.t.Fatal(err)
				}
				time.Sleep(time.Second)
				f.wantCommits(25)
			})
		})
	}
}

func TestAStopReleasesMessagesThatAreBeingFetched(t *testing.T) {
	withPayloads(t, func(t *testing.T, f *payloadFixture) {
		f.pointers("q", 10, 0, 100)
		f.alter = stall
		f.start()
		time.Sleep(time.Minute)
		stopped := time.Now()
		f.stop()
		if err := f.wait(); err != nil || time.Since(stopped) > 10*time.Second {
			t.Errorf("the stop took %v, and gave %v", time.Since(stopped), err)
		}
		f.wantDepth("q", localsqs.Depth{Visible: 10})
	})
}

func TestADeniedBucketEndsTheCaptureAndLosesNothing(t *testing.T) {
	withPayloads(t, func(t *testing.T, f *payloadFixture) {
		f.pointers("q", 25, 0, 100)
		f.alter = func(_ *http.Request, response *http.Response) { refuse(response, 403, "AccessDenied") }
		f.options.Runner, _ = stage.NewRunner(stage.Options{S3: f.options.S3, RejectionLimit: 25})
		f.start()
		if err := f.wait(); err == nil || !strings.Contains(err.Error(), "s3:GetObject") || !strings.Contains(err.Error(), f.options.Bindings[0].QueueURL) {
			t.Errorf("got %v", err)
		}
		time.Sleep(time.Minute)
		f.wantDepth("q", localsqs.Depth{Visible: 25})
	})
}

func TestPayloadBucketsNeedAClient(t *testing.T) {
	withPayloads(t, func(t *testing.T, f *payloadFixture) {
		f.pointers("q", 1, 0, 100)
		f.options.S3 = nil
		if err := f.drain(); err == nil || !strings.Contains(err.Error(), "Options.S3") {
			t.Errorf("got %v", err)
		}
	})
}
