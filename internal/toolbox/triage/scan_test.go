package triage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"source-sqs/internal/capacity"
	"source-sqs/internal/format/recording"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/logging"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/internal/toolbox/triage"
)

// A fixture is one queue on a server with a virtual clock.
type fixture struct {
	*localsqs.Server
	t          *testing.T
	options    triage.ScanOptions
	file, log  bytes.Buffer
	deliveries map[string]int // by message ID
	sent       int
}

// simulate fills a queue whose own visibility timeout is too short to last a recording.
func simulate(t *testing.T, name string, messages int, options localsqs.Options, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		options.Latency = 200 * time.Millisecond
		r := &fixture{Server: localsqs.New(options), t: t, deliveries: map[string]int{}, sent: messages}
		defer r.Close()
		url, err := r.CreateQueue(name, map[string]string{"VisibilityTimeout": "1"})
		for i := 0; err == nil && i < messages; i++ {
			err = r.Send(name, localsqs.Message{Body: fmt.Sprint(i), GroupID: fmt.Sprint("group-", i/25)})
		}
		if err != nil {
			t.Fatal(err)
		}
		r.Observe(func(e localsqs.Event) {
			if e.Kind == localsqs.Delivered && !e.Duplicate {
				r.deliveries[e.MessageID]++
			}
		})
		r.options = triage.ScanOptions{QueueURL: url, Timeout: time.Minute, Log: logging.New(&r.log, "", "")}
		test(r)
	})
}

func (r *fixture) record(ctx context.Context, out io.Writer) (triage.ScanResult, error) {
	return triage.Record(ctx, r.Client(), out, "", r.options)
}

// fail gives a fault to the calls of one action, from the first given to the last, counting from 1.
func (r *fixture) fail(action string, first, last int64, fault localsqs.Fault) {
	var calls atomic.Int64
	r.Intercept(func(call localsqs.Call) localsqs.Fault {
		if call.Action == action {
			if n := calls.Add(1); first <= n && n <= last {
				return fault
			}
		}
		return localsqs.Fault{}
	})
}

// want records, and checks that the file is whole and has each message delivered, once.
func (r *fixture) want(ctx context.Context, messages int, ending triage.StopReason) {
	r.t.Helper()
	result, err := r.record(ctx, &r.file)
	if err != nil || result.Visited != messages || result.StopReason != ending || result.Held.Total() != r.sent {
		r.t.Fatalf("got %+v (%v), want %d messages and %q", result, err, messages, ending)
	}
	ids, err := r.read()
	if !errors.Is(err, io.EOF) || len(ids) != messages {
		r.t.Errorf("the file has %d different messages (%v), want %d", len(ids), err, messages)
	}
}

func (r *fixture) read() (map[string]bool, error) {
	ids := map[string]bool{}
	reader, err := recording.NewFileReader(&r.file, "messages")
	for err == nil {
		m, failure := reader.Read()
		if err = failure; err == nil {
			ids[*m.MessageId] = true
		}
	}
	return ids, err
}

// wantUntouched checks that all the messages are visible, and that none was received twice.
func (r *fixture) wantUntouched() {
	r.t.Helper()
	if got := r.Depth(r.options.QueueURL); got != (localsqs.Depth{Visible: r.sent}) {
		r.t.Errorf("the queue holds %+v, want %d visible", got, r.sent)
	}
	for id, n := range r.deliveries {
		if n > 1 {
			r.t.Fatalf("message %s was received %d times", id, n)
		}
	}
}

func (r *fixture) wantError(err error, part string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		r.t.Errorf("got %v, want %q", err, part)
	}
}

func (r *fixture) wantLog(part string) {
	r.t.Helper()
	if !strings.Contains(r.log.String(), part) {
		r.t.Errorf("%q is missing from the log:\n%s", part, &r.log)
	}
}

func TestShortAndEmptyBatchesDoNotEndIt(t *testing.T) {
	for seed := range uint64(5) {
		simulate(t, "q", 500, localsqs.Options{Seed: seed, ShortReceives: 0.9}, func(r *fixture) {
			r.want(r.t.Context(), 500, triage.Exhausted)
			r.wantUntouched()
		})
	}
}

func TestDuplicatesAreRecordedOnceAndAllReleased(t *testing.T) {
	simulate(t, "q", 200, localsqs.Options{Duplicates: 1}, func(r *fixture) {
		r.want(r.t.Context(), 200, triage.Exhausted)
		r.sent *= 2
		r.wantUntouched()
	})
}

func TestItReceivesNoMoreThanItRecords(t *testing.T) {
	simulate(t, "q", 200, localsqs.Options{ShortReceives: 0.5}, func(r *fixture) {
		r.options.MaxMessages = 37
		r.want(r.t.Context(), 37, triage.Enough)
		r.wantUntouched()
		if len(r.deliveries) != 37 {
			r.t.Errorf("%d messages were received", len(r.deliveries))
		}
	})
}

func TestItEndsAtTheLimitInFlight(t *testing.T) {
	simulate(t, "q", 200, localsqs.Options{InFlightLimit: 55}, func(r *fixture) {
		r.want(r.t.Context(), 55, triage.Exhausted)
		r.wantUntouched()
	})
}

func TestStopAwaitsThePollsUnderWay(t *testing.T) {
	const duringThirdRound = 500 * time.Millisecond // of 10, 20 and 40 messages
	simulate(t, "q", 200, localsqs.Options{}, func(r *fixture) {
		r.options.Timeout = duringThirdRound
		r.want(r.t.Context(), 70, triage.TimedOut)
		r.wantUntouched()
	})
	simulate(t, "q", 200, localsqs.Options{}, func(r *fixture) {
		ctx, interrupt := context.WithCancel(r.t.Context())
		r.Intercept(func(call localsqs.Call) localsqs.Fault {
			if call.Action == "ReceiveMessage" {
				interrupt()
			}
			return localsqs.Fault{OutliveCancel: true}
		})
		r.want(ctx, 10, triage.Interrupted)
		r.wantUntouched()
	})
}

func TestFIFOGivesHeadsEvenIfAnAnswerIsLost(t *testing.T) {
	simulate(t, "q.fifo", 100, localsqs.Options{}, func(r *fixture) {
		r.fail("ReceiveMessage", 1, 1, localsqs.Fault{DropResponse: true})
		r.want(r.t.Context(), 40, triage.Exhausted)
		r.wantLog("only the head of each group")
		r.wantLog("An answer from SQS was lost")
		clear(r.deliveries) // a repeated attempt is reported as a delivery, though the receive count does not rise
		r.wantUntouched()
	})
}

func TestSpentAttemptIDIsReplaced(t *testing.T) {
	simulate(t, "q.fifo", 100, localsqs.Options{}, func(r *fixture) {
		var spent atomic.Pointer[string]
		r.Intercept(func(call localsqs.Call) localsqs.Fault {
			switch {
			case call.AttemptID == "":
			case spent.CompareAndSwap(nil, &call.AttemptID):
				return localsqs.Fault{DropRequest: true}
			case *spent.Load() == call.AttemptID:
				return localsqs.Fault{Error: "InvalidParameterValue"}
			}
			return localsqs.Fault{}
		})
		r.want(r.t.Context(), 40, triage.Exhausted)
	})
}

func TestThrottledReleaseIsRetried(t *testing.T) {
	simulate(t, "q", 50, localsqs.Options{}, func(r *fixture) {
		r.fail("ChangeMessageVisibilityBatch", 2, 6, localsqs.Fault{FailEntries: []int{0}, EntryError: "RequestThrottled"})
		r.want(r.t.Context(), 50, triage.Exhausted)
		r.wantUntouched()
	})
}

func TestTransientErrorsAreRetried(t *testing.T) {
	for action, fault := range map[string]localsqs.Fault{
		"ReceiveMessage":               {Error: "OverLimit"},
		"ChangeMessageVisibilityBatch": {FailEntries: []int{0, 3}},
	} {
		simulate(t, "q", 50, localsqs.Options{}, func(r *fixture) {
			r.fail(action, 2, 6, fault)
			r.want(r.t.Context(), 50, triage.Exhausted)
			r.wantUntouched()
		})
	}
}

func TestFailureReleasesAndLeavesTheFileUnended(t *testing.T) {
	for want, fault := range map[string]localsqs.Fault{
		"allow sqs:ReceiveMessage": {Error: "AccessDenied"},
		"ServiceUnavailable":       {Error: "503"},
		"MD5OfBody":                {CorruptBody: true},
	} {
		simulate(t, "q", 200, localsqs.Options{}, func(r *fixture) {
			r.fail("ReceiveMessage", 3, 1000, fault)
			_, err := r.record(r.t.Context(), &r.file)
			r.wantError(err, want)
			r.wantUntouched()
			_, err = r.read()
			r.wantError(err, "cut short")
		})
	}
}

func TestReaderWhoLeavesOrStallsKeepsNothingHidden(t *testing.T) {
	for want, leaves := range map[string]bool{"broken pipe": true, "nothing read it": false} {
		simulate(t, "q", 200, localsqs.Options{}, func(r *fixture) {
			reader, writer := io.Pipe()
			defer reader.CloseWithError(nil)
			ctx, interrupt := context.WithCancel(r.t.Context())
			go func() {
				_, _ = io.CopyN(io.Discard, reader, 5000)
				if leaves {
					reader.CloseWithError(syscall.EPIPE)
					return
				}
				time.Sleep(r.options.Timeout + time.Second)
				r.wantUntouched()
				interrupt()
			}()
			_, err := r.record(ctx, writer)
			r.wantError(err, want)
			r.wantUntouched()
		})
	}
}

func TestUnreleasedMessagesReturnByThemselves(t *testing.T) {
	simulate(t, "q", 50, localsqs.Options{}, func(r *fixture) {
		r.fail("ChangeMessageVisibilityBatch", 1, 1000, localsqs.Fault{Error: "AccessDenied"})
		r.want(r.t.Context(), 50, triage.Exhausted)
		r.wantLog("will stay hidden for 1m30s")
		r.wantLog("50 of the messages could not be released")
		time.Sleep(90 * time.Second)
		r.wantUntouched()
	})
	simulate(t, "q", 50, localsqs.Options{}, func(r *fixture) {
		r.fail("ChangeMessageVisibilityBatch", 1, 1000, localsqs.Fault{Error: "503"})
		_, err := r.record(r.t.Context(), &r.file)
		r.wantError(err, "50 of the messages could not be released")
	})
}

func TestPollsMultiplyOnADeepQueue(t *testing.T) {
	simulate(t, "q", 5000, localsqs.Options{}, func(r *fixture) {
		r.options.Timeout = 20 * 200 * time.Millisecond // round trips, on the virtual clock
		r.want(r.t.Context(), 5000, triage.Exhausted)
		r.wantUntouched()
	})
}

func TestCountsThatLagDoNotEndIt(t *testing.T) {
	simulate(t, "q", 20, localsqs.Options{}, func(r *fixture) {
		// The first messages to come are more than were counted, and the next come only after an empty poll.
		r.options.Confirm = func(sqsapi.Queue) error { return r.Fill("q", 5, localsqs.Message{Body: "uncounted"}) }
		time.AfterFunc(3*time.Second, func() { _ = r.Fill("q", 5, localsqs.Message{Body: "late"}) })
		r.want(r.t.Context(), 30, triage.Exhausted)
	})
}

func TestLargeAnswersThatAStalledReaderLeavesNoMemoryForAreReleased(t *testing.T) {
	simulate(t, "q", 150, localsqs.Options{}, func(r *fixture) {
		const large = 80
		if err := r.Fill("q", large, localsqs.Message{Body: strings.Repeat("x", 1<<20)}); err != nil {
			t.Fatal(err)
		}
		r.sent += large
		result, err := triage.Scan(r.t.Context(), r.Client(), triage.Visitor{Message: func(m *sqswire.Delivery) error {
			if len(m.Body) == 1<<20 && r.Depth("q").InFlight > 0 {
				time.Sleep(2 * r.options.Timeout)
				r.wantUntouched()
			}
			return nil
		}}, r.options)
		fit := int(capacity.Default().ResponseBytes / 2 >> 20)
		if err != nil || result.StopReason != triage.TimedOut || result.Visited > 150+fit || !result.Coverage().Partial {
			t.Errorf("got %+v (%v), want it to time out with no more than %d large messages held", result, err, fit)
		}
	})
}

func TestARecordingHasAllThatTheSDKWouldGive(t *testing.T) {
	simulate(t, "q.fifo", 0, localsqs.Options{}, func(r *fixture) {
		attributes := map[string]localsqs.Attribute{"n": {DataType: "Number.int", StringValue: "7"}, "blob": {DataType: "Binary", BinaryValue: []byte{0, 255}}}
		if err := r.Send("q.fifo", localsqs.Message{Body: " \"é\"\r\n😀", GroupID: "g", Attributes: attributes}); err != nil {
			t.Fatal(err)
		}
		_, recordErr := r.record(r.t.Context(), &r.file)
		reader, openErr := recording.NewFileReader(&r.file, "messages")
		received, receiveErr := r.Client().ReceiveMessage(r.t.Context(), &sqs.ReceiveMessageInput{
			QueueUrl: &r.options.QueueURL, MessageAttributeNames: []string{"All"}, MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"},
		})
		if err := errors.Join(recordErr, openErr, receiveErr); err != nil {
			t.Fatal(err)
		}
		want := received.Messages[0]
		want.ReceiptHandle, want.Attributes["ApproximateReceiveCount"] = nil, "1"
		if got, err := reader.Read(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v (%v), want %+v", got, err, want)
		}
	})
}

func TestMessagesThatWaitForASlowVisitorAreNotOverwritten(t *testing.T) {
	simulate(t, "q", 500, localsqs.Options{}, func(r *fixture) {
		bodies := map[string]bool{}
		_, err := triage.Scan(r.t.Context(), r.Client(), triage.Visitor{Message: func(m *sqswire.Delivery) error {
			time.Sleep(10 * time.Millisecond)
			bodies[string(m.Body)] = true
			return nil
		}}, r.options)
		for i := range 500 {
			if err != nil || !bodies[fmt.Sprint(i)] {
				t.Fatalf("message %d was not shown as it was sent (%v)", i, err)
			}
		}
	})
}
