package capture_test

import (
	"bytes"
	"context"
	"crypto/md5"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"source-sqs/capture"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/sink"
	"source-sqs/internal/stage"
	"source-sqs/spec"
)

// A listSink commits at once, and keeps a line about each item.
type listSink struct {
	describe func(*capture.Item) string

	mu    sync.Mutex
	lines []string
}

func (s *listSink) Write(_ context.Context, items []capture.Item) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range items {
		s.lines = append(s.lines, s.describe(&items[i]))
		if items[i].Rejection != nil {
			capture.CommitAs(items[i].Receipt, capture.DeadLettered)
		}
		items[i].Receipt.Commit()
	}
	return nil
}

func (*listSink) Flush()                      {}
func (*listSink) Done() <-chan struct{}       { return nil }
func (*listSink) Close(context.Context) error { return nil }

// A stagesFixture drains one queue through a binding's stages.
type stagesFixture struct {
	*payloadFixture
	stored, rejected *listSink
	stages           stage.Options
}

func withStages(t *testing.T, queue string, binding spec.Binding, test func(*testing.T, *stagesFixture)) {
	withPayloads(t, func(t *testing.T, p *payloadFixture) {
		f := &stagesFixture{
			payloadFixture: p,
			stored: &listSink{describe: func(item *capture.Item) string {
				fields, _, _ := bytes.Cut(item.Document, []byte(`,"_meta"`))
				return fmt.Sprintf("%d:%s", item.Part, fields[1:])
			}},
			rejected: &listSink{describe: func(item *capture.Item) string { return fmt.Sprintf("%d:%s", item.Part, item.Rejection.Stage) }},
		}
		f.server.Observe(nil) // the fixture's own sink is not used
		f.queue(queue, 5*time.Second, 0, 0)
		binding.QueueURL = f.options.Bindings[0].QueueURL
		f.options.Bindings[0], f.options.Drain, f.stages = binding, true, stage.Options{S3: f.options.S3, DeadLetters: true}
		test(t, f)
	})
}

func (f *stagesFixture) run() (capture.QueueStats, error) {
	var err error
	if f.options.Runner, err = stage.NewRunner(f.stages); err != nil {
		f.t.Fatal(err)
	}
	f.engine = capture.New(f.server.Client(), sink.NewRouter([]sink.Named{{Sink: f.stored}}, f.rejected), f.options)
	err = f.engine.Run(f.t.Context())
	return f.engine.Stats()[0], err
}

func (f *stagesFixture) want(stored, rejected string) {
	f.t.Helper()
	if gotStored, gotRejected := strings.Join(f.stored.lines, " "), strings.Join(f.rejected.lines, " "); gotStored != stored || gotRejected != rejected {
		f.t.Errorf("stored %q and rejected %q, want %q and %q", gotStored, gotRejected, stored, rejected)
	}
}

// announce stores an object, unless its content is empty, and sends its notification.
func (f *stagesFixture) announce(bucket, key, content string) {
	if content != "" {
		f.put(key, content)
	}
	f.notify(record(bucket, key, content))
}

func (f *stagesFixture) put(key, content string) {
	if _, err := f.backend.PutObject("payloads", key, map[string]string{}, strings.NewReader(content), int64(len(content)), nil); err != nil {
		f.t.Fatal(err)
	}
}

func (f *stagesFixture) notify(records ...string) {
	f.send("events", localsqs.Message{Body: `{"Records":[` + strings.Join(records, ",") + `]}`})
}

func record(bucket, key, content string) string {
	return fmt.Sprintf(`{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{"bucket":{"name":%q},"object":{"key":%q,"size":1,"eTag":"%x"}}}`,
		bucket, key, md5.Sum([]byte(content)))
}

func objectBinding() spec.Binding {
	return spec.Binding{Unwrap: []spec.Wrapper{spec.WrapperS3Event}, PayloadBuckets: []string{"payloads"}}
}

const failOnTwo = `if .n == 2 then error else . end`

func TestPartsAreNumberedBeforeFilteringAndRejectedAlone(t *testing.T) {
	withStages(t, "events", spec.Binding{Split: "json", Filter: ".n != 1", Transform: failOnTwo}, func(t *testing.T, f *stagesFixture) {
		f.send("events", localsqs.Message{Body: `[{"n":0},{"n":1},{"n":2},{"n":3}]`})
		f.send("events", localsqs.Message{Body: `{"n":1}`})
		f.send("events", localsqs.Message{Body: `[]`})
		stats, err := f.run()
		f.want(`0:"n":0 3:"n":3`, "2:transform")
		f.wantDepth("events", localsqs.Depth{})
		if got := fmt.Sprint(stats.Documents, stats.DocumentsFiltered, stats.DocumentsRejected, stats.Stages.NoDocuments); err != nil || got != "2 2 1 map[empty:1 filtered:1]" {
			t.Errorf("got %s and %v", got, err)
		}
	})
}

func TestWithoutRejectsOneRejectedPartReturnsTheMessage(t *testing.T) {
	for queue, stored := range map[string]string{"events": `0:"n":0 0:"n":1 2:"n":3 0:"n":4`, "events.fifo": `0:"n":0`} {
		withStages(t, queue, spec.Binding{Split: "json", Transform: failOnTwo}, func(t *testing.T, f *stagesFixture) {
			for _, body := range []string{`{"n":0}`, `[{"n":1},{"n":2},{"n":3}]`, `{"n":4}`} {
				f.send(queue, localsqs.Message{Body: body, GroupID: "g"})
			}
			f.stages.DeadLetters = false
			if stats, err := f.run(); err == nil || !strings.Contains(err.Error(), "transform failed") || stats.Left == 0 {
				t.Errorf("%s: got %v, and %d left", queue, err, stats.Left)
			}
			f.stored.lines = f.stored.lines[:strings.Count(stored, " ")+1] // a redelivery repeats the other parts
			f.want(stored, "")
		})
	}
}

func TestObjectsThatCannotBeReadAreRejected(t *testing.T) {
	withStages(t, "events", objectBinding(), func(t *testing.T, f *stagesFixture) {
		f.announce("payloads", "good", "{\"n\":0}\ntext\n")
		f.announce("payloads", "missing", "")
		f.announce("unlisted", "good", "")
		stats, err := f.run()
		f.want(`0:"n":0 1:"body":"text"`, "0:unwrap 0:unwrap")
		if err != nil || stats.Stages.Objects != 1 || stats.Stages.ObjectBytes != 13 || stats.Deleted != 3 {
			t.Errorf("got %+v and %v", stats, err)
		}
	})
}

func TestDeniedBucketMakesNoDeadLetters(t *testing.T) {
	withStages(t, "events", objectBinding(), func(t *testing.T, f *stagesFixture) {
		f.announce("payloads", "good", "text")
		f.alter = func(_ *http.Request, response *http.Response) { refuse(response, 403, "AccessDenied") }
		if stats, err := f.run(); err == nil || !strings.Contains(err.Error(), "s3:GetObject") || stats.Deleted != 0 {
			t.Errorf("got %v, and %d deleted", err, stats.Deleted)
		}
		f.want("", "")
	})
}

func TestObjectsAreReadSideBySideWithinABoundAndKeptHidden(t *testing.T) {
	withStages(t, "events", objectBinding(), func(t *testing.T, f *stagesFixture) {
		for i := range 200 {
			f.announce("payloads", fmt.Sprint(i), "text")
		}
		f.alter = func(*http.Request, *http.Response) { time.Sleep(8 * time.Second) }
		stats, err := f.run()
		if most := f.mostOpen.Load(); err != nil || stats.Documents != 200 || stats.Redelivered != 0 || most < 10 || most > 32 {
			t.Errorf("got %+v and %v, with %d objects open at once", stats, err, most)
		}
	})
}

func TestOneMessageOfManyBadPartsCountsOnce(t *testing.T) {
	withStages(t, "events", spec.Binding{Split: "lines", Key: ".id"}, func(t *testing.T, f *stagesFixture) {
		f.send("events", localsqs.Message{Body: strings.Repeat("{}\n", 500)})
		f.stages.RejectionLimit = 2
		if stats, err := f.run(); err != nil || stats.Deleted != 1 || len(f.rejected.lines) != 500 {
			t.Errorf("got %v, %d deleted and %d dead letters", err, stats.Deleted, len(f.rejected.lines))
		}
	})
}

func TestPartNumbersDoNotDependOnEarlierObjects(t *testing.T) {
	withStages(t, "events", objectBinding(), func(t *testing.T, f *stagesFixture) {
		f.put("second", "a\nb")
		f.notify(record("payloads", "missing", "x"), record("payloads", "second", "a\nb"))
		if _, err := f.run(); err != nil {
			t.Fatal(err)
		}
		f.want(`10000000000:"body":"a" 10000000001:"body":"b"`, "0:unwrap")
	})
}

func TestWhatStandsInPlaceOfTheDataIsRejected(t *testing.T) {
	const missing = `["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":"payloads","s3Key":"missing"}]`
	for wrapper, body := range map[spec.Wrapper]string{spec.WrapperS3: missing, spec.WrapperS3Event: `{"where":"s3://payloads/a"}`} {
		withStages(t, "events", spec.Binding{Unwrap: []spec.Wrapper{wrapper}, PayloadBuckets: []string{"payloads"}}, func(t *testing.T, f *stagesFixture) {
			f.send("events", localsqs.Message{Body: body})
			if _, err := f.run(); err != nil {
				t.Fatal(err)
			}
			f.want("", "0:unwrap")
		})
	}
}

func TestOverwrittenObjectIsReadOnceAndReported(t *testing.T) {
	withStages(t, "events", objectBinding(), func(t *testing.T, f *stagesFixture) {
		f.announce("payloads", "latest", "old")
		f.announce("payloads", "latest", "new")
		if _, err := f.run(); err != nil {
			t.Fatal(err)
		}
		f.want(`0:"body":"new"`, "0:unwrap")
	})
}

func TestObjectWithADisabledKeyIsRejectedAlone(t *testing.T) {
	withStages(t, "events", objectBinding(), func(t *testing.T, f *stagesFixture) {
		f.put("good", "text")
		f.put("locked", "text")
		f.notify(record("payloads", "good", "text"), record("payloads", "locked", "text"))
		f.alter = func(request *http.Request, response *http.Response) {
			if strings.HasSuffix(request.URL.Path, "locked") {
				refuse(response, 400, "KMS.DisabledException")
			}
		}
		if _, err := f.run(); err != nil {
			t.Fatal(err)
		}
		f.want(`0:"body":"text"`, "10000000000:unwrap")
	})
}

func TestOwnOutputIsNotRead(t *testing.T) {
	withStages(t, "events", objectBinding(), func(t *testing.T, f *stagesFixture) {
		f.announce("payloads", "in/a", "theirs")
		f.announce("payloads", "out/a", "ours")
		f.stages.IsOutput = func(_, _, key string) bool { return strings.HasPrefix(key, "out/") }
		if stats, err := f.run(); err != nil || stats.Stages.NoDocuments["own_output"] != 1 {
			t.Errorf("got %v and %v", stats.Stages.NoDocuments, err)
		}
		f.want(`0:"body":"theirs"`, "")
	})
}

func TestSlowObjectDoesNotStopItsQueue(t *testing.T) {
	withStages(t, "events", objectBinding(), func(t *testing.T, f *stagesFixture) {
		f.announce("payloads", "slow", "first")
		f.alter = func(request *http.Request, _ *http.Response) {
			if strings.HasSuffix(request.URL.Path, "slow") {
				f.announce("payloads", "quick", "second")
				time.Sleep(8 * time.Second)
			}
		}
		if _, err := f.run(); err != nil {
			t.Fatal(err)
		}
		f.want(`0:"body":"second" 0:"body":"first"`, "")
	})
}
