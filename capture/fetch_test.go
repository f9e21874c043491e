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
	"source-sqs/internal/message"
	"source-sqs/internal/sqs/localsqs"
	"source-sqs/spec"
)

// A payloadRig is a rig whose messages point into gofakes3, on the same virtual clock.
type payloadRig struct {
	*rig
	backend *s3mem.Backend
	handler http.Handler
	tamper  func(*http.Request, *http.Response) // if set, may delay or change an answer

	open, mostOpen, bytesRead atomic.Int64 // of downloads

	mu        sync.Mutex
	unsettled map[string]int // by FIFO group
}

func withPayloads(t *testing.T, test func(t *testing.T, r *payloadRig)) {
	withRig(t, localsqs.Options{}, func(t *testing.T, plain *rig) {
		r := &payloadRig{rig: plain, backend: s3mem.New(), unsettled: map[string]int{}}
		if err := r.backend.CreateBucket("payloads"); err != nil {
			t.Fatal(err)
		}
		r.handler = gofakes3.New(r.backend).Server()
		r.options.S3 = s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), HTTPClient: r})
		test(t, r)
	})
}

// pointers binds a queue of count pointers to one object of about size bytes.
func (r *payloadRig) pointers(name string, count, groups, size int) {
	r.queue(name, 2*time.Second, 0, 0)
	binding := &r.options.Bindings[len(r.options.Bindings)-1]
	binding.Unwrap, binding.PayloadBuckets = []spec.Wrapper{spec.WrapperS3}, []string{"payloads"}
	content := `{"whole":"` + strings.Repeat("x", size-len(`{"whole":""}`)) + `"}`
	if _, err := r.backend.PutObject("payloads", "object", map[string]string{}, strings.NewReader(content), int64(size), nil); err != nil {
		r.t.Fatal(err)
	}
	for n := range count {
		message := localsqs.Message{Body: pointerTo("payloads", "object")}
		if groups > 0 {
			message.GroupID, message.DeduplicationID = fmt.Sprint("g", n%groups), fmt.Sprint(n)
		}
		r.send(name, message)
	}
}

func pointerTo(bucket, key string) string {
	return fmt.Sprintf(`["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":%q,"s3Key":%q}]`, bucket, key)
}

// Do is the S3 client's transport. Answers overtake each other.
func (r *payloadRig) Do(request *http.Request) (*http.Response, error) {
	open := r.open.Add(1)
	r.mu.Lock()
	r.mostOpen.Store(max(r.mostOpen.Load(), open))
	r.mu.Unlock()
	time.Sleep(time.Duration(50-open%10*4) * time.Millisecond)
	recorder := httptest.NewRecorder()
	r.handler.ServeHTTP(recorder, request)
	response := recorder.Result()
	if r.tamper != nil {
		r.tamper(request, response)
	}
	body := response.Body
	response.Body = download{
		read: func(p []byte) (int, error) {
			n, err := body.Read(p)
			r.bytesRead.Add(int64(n))
			return n, err
		},
		close: sync.OnceFunc(func() { r.open.Add(-1) }),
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
func (r *payloadRig) start() {
	ctx, stop := context.WithCancel(r.t.Context())
	r.engine, r.stop, r.result = capture.New(r.server.Client(), checkedSink{r.sink, r}, r.options), stop, make(chan error, 1)
	go func() { r.result <- r.engine.Run(ctx) }()
}

// finish waits for a drain to capture each of so many messages once.
func (r *payloadRig) finish(messages int) {
	r.t.Helper()
	if err := r.wait(); err != nil {
		r.t.Fatal(err)
	}
	r.wantAllCaptured(messages)
	if open := r.open.Load(); open != 0 {
		r.t.Errorf("%d downloads were left open", open)
	}
}

func (r *payloadRig) startDrain() {
	r.options.Drain = true
	r.start()
}

type checkedSink struct {
	*testSink
	r *payloadRig
}

func (s checkedSink) Write(ctx context.Context, items []capture.Item) error {
	s.r.mu.Lock()
	for _, item := range items {
		if item.Group != "" && s.r.unsettled[item.Group] > 0 {
			s.t.Errorf("group %s is in two Writes at once", item.Group)
		}
		if text := string(item.Document); !strings.HasPrefix(text, `{"whole":"`) || !strings.HasSuffix(text, `"s3":{"bucket":"payloads","key":"object"}}}`) || item.Message.Body[0] != '[' {
			s.t.Errorf("the document is %.40s, of the message %.40s", text, item.Message.Body)
		}
	}
	for i, item := range items {
		s.r.unsettled[item.Group]++
		items[i].Receipt = countedReceipt{item.Receipt, s.r, item.Group}
	}
	s.r.mu.Unlock()
	return s.testSink.Write(ctx, items)
}

type countedReceipt struct {
	capture.Receipt
	r     *payloadRig
	group string
}

func (c countedReceipt) settle() capture.Receipt {
	c.r.mu.Lock()
	defer c.r.mu.Unlock()
	c.r.unsettled[c.group]--
	return c.Receipt
}

func (c countedReceipt) Commit()              { c.settle().Commit() }
func (c countedReceipt) Decline(reason error) { c.settle().Decline(reason) }

func TestFetchesOverlapWithinTheirBoundAndKeepOrder(t *testing.T) {
	withPayloads(t, func(t *testing.T, r *payloadRig) {
		r.pointers("standard", 1500, 0, 100)
		r.pointers("ordered.fifo", 300, 7, 100)
		r.startDrain()
		r.finish(1800)
		if most := r.mostOpen.Load(); most < 100 || most > 256 {
			t.Errorf("%d downloads at once", most)
		}
	})
}

func TestLargeObjectsOfAGroupGoInTurn(t *testing.T) {
	withPayloads(t, func(t *testing.T, r *payloadRig) {
		r.pointers("ordered.fifo", 10, 2, 3<<20)
		r.sink.delay = 7 * time.Second // so that later downloads go stale
		var verdicts atomic.Int64
		r.sink.verdict = func(string) error {
			if verdicts.Add(1) == 3 {
				return errors.New("not now")
			}
			return nil
		}
		r.startDrain()
		r.finish(10)
		if declined := r.engine.Stats()[0].Declined; declined < 2 {
			t.Errorf("%d were declined, want the one and its successors", declined)
		}
	})
}

func TestAStalledSinkBoundsWhatIsRead(t *testing.T) {
	withPayloads(t, func(t *testing.T, r *payloadRig) {
		for q := range 12 {
			r.pointers(fmt.Sprint("q", q), 1, 0, message.MaxObject)
		}
		r.sink.blocked = make(chan struct{})
		r.startDrain()
		time.Sleep(time.Minute)
		if read := r.bytesRead.Load(); read == 0 || read > 32<<20 {
			t.Errorf("%d bytes were read", read)
		}
		close(r.sink.blocked)
		r.finish(12)
		r.wantNoRedelivery()
	})
}

func TestTroubleWithS3IsWaitedOut(t *testing.T) {
	for name, trouble := range map[string]func(*http.Request, *http.Response){
		"outage": func(_ *http.Request, response *http.Response) { refuse(response, 503, "SlowDown") },
		"stall":  stall,
		"silence": func(request *http.Request, response *http.Response) {
			<-request.Context().Done()
			refuse(response, 500, "InternalError")
		},
		"truncation": func(_ *http.Request, response *http.Response) {
			response.Body = io.NopCloser(io.MultiReader(strings.NewReader(`{"part":1}`), iotest.ErrReader(io.ErrUnexpectedEOF)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			withPayloads(t, func(t *testing.T, r *payloadRig) {
				r.pointers("ordered.fifo", 25, 2, 100)
				mended := time.Now().Add(3 * retry.CallTimeout)
				var requests atomic.Int64
				r.tamper = func(request *http.Request, response *http.Response) {
					if requests.Add(1) > 5 && time.Now().Before(mended) {
						trouble(request, response)
					}
				}
				r.startDrain()
				r.finish(25)
				r.wantNoRedelivery()
				if r.logged(logrus.WarnLevel, "Retrying: reading the payload") == 0 {
					t.Error("nothing was logged")
				}
			})
		})
	}
}

func TestFailingDownloadsDoNotHoldUpOtherQueues(t *testing.T) {
	for name, c := range map[string]struct {
		bucket  string
		trouble func(*http.Request, *http.Response)
	}{
		"a prefix that is throttled": {"payloads", func(_ *http.Request, response *http.Response) { refuse(response, 503, "SlowDown") }},
		"a bucket that hangs": {"other", func(request *http.Request, response *http.Response) {
			<-request.Context().Done()
			refuse(response, 500, "InternalError")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			withPayloads(t, func(_ *testing.T, r *payloadRig) {
				for q := range 40 {
					r.pointers(fmt.Sprint("stuck", q), 0, 0, 100)
					r.options.Bindings[q].PayloadBuckets = []string{c.bucket}
					for range 10 {
						r.send(fmt.Sprint("stuck", q), localsqs.Message{Body: pointerTo(c.bucket, "down")})
					}
				}
				r.pointers("healthy", 0, 0, 100)
				r.tamper = func(request *http.Request, response *http.Response) {
					if strings.HasSuffix(request.URL.Path, "/down") {
						c.trouble(request, response)
					}
				}
				r.start()
				time.Sleep(22 * time.Second)
				if err := r.server.Fill("healthy", 25, localsqs.Message{Body: pointerTo("payloads", "object")}); err != nil {
					r.t.Fatal(err)
				}
				time.Sleep(time.Second)
				r.wantCommits(25)
			})
		})
	}
}

func TestAStopReleasesMessagesThatAreBeingFetched(t *testing.T) {
	withPayloads(t, func(t *testing.T, r *payloadRig) {
		r.pointers("q", 10, 0, 100)
		r.tamper = stall
		r.start()
		time.Sleep(time.Minute)
		stopped := time.Now()
		r.stop()
		if err := r.wait(); err != nil || time.Since(stopped) > 10*time.Second {
			t.Errorf("the stop took %v, and gave %v", time.Since(stopped), err)
		}
		r.wantDepth("q", localsqs.Depth{Visible: 10})
	})
}

func TestADeniedReadEndsTheCaptureAndLosesNothing(t *testing.T) {
	withPayloads(t, func(t *testing.T, r *payloadRig) {
		r.pointers("q", 25, 0, 100)
		r.tamper = func(_ *http.Request, response *http.Response) { refuse(response, 403, "AccessDenied") }
		r.start()
		if err := r.wait(); err == nil || !strings.Contains(err.Error(), "s3:GetObject") || !strings.Contains(err.Error(), r.options.Bindings[0].QueueURL) {
			t.Errorf("got %v", err)
		}
		r.wantDepth("q", localsqs.Depth{Visible: 25})
	})
}

func TestPayloadBucketsNeedAClient(t *testing.T) {
	withPayloads(t, func(t *testing.T, r *payloadRig) {
		r.pointers("q", 1, 0, 100)
		r.options.S3 = nil
		if err := r.drain(); err == nil || !strings.Contains(err.Error(), "Options.S3") {
			t.Errorf("got %v", err)
		}
	})
}
