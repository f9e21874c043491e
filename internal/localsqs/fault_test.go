package localsqs_test

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"reflect"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/localsqs"
)

// overBothTransports runs a test in memory and over TCP, on a queue that holds a1, a2 and a3.
func overBothTransports(t *testing.T, test func(*fixture)) {
	t.Helper()
	for _, transport := range []string{"memory", "tcp"} {
		t.Run(transport, func(t *testing.T) {
			r := newFixture(t, "q", localsqs.Options{})
			if transport == "tcp" {
				endpoint, err := r.Listen("")
				r.must(err)
				r.client = r.Client(noRetries, func(o *sqs.Options) { o.BaseEndpoint, o.HTTPClient = &endpoint, awshttp.NewBuildableClient() })
			}
			r.send("a1 a2 a3")
			test(r)
		})
	}
}

func TestInjectedErrorsHaveSQSsShapes(t *testing.T) {
	overBothTransports(t, func(r *fixture) {
		for _, c := range []struct {
			name, code string
			status     int
			typed      error
		}{
			{"500", "InternalError", 500, nil},
			{"503", "ServiceUnavailable", 503, nil},
			{"429", "UnknownError", 429, nil},
			{"ThrottlingException", "ThrottlingException", 400, nil},
			{"AccessDenied", "AccessDenied", 403, nil},
			{"ExpiredToken", "ExpiredToken", 403, nil},
			{"RequestThrottled", "RequestThrottled", 403, &types.RequestThrottled{}},
			{"OverLimit", "OverLimit", 403, &types.OverLimit{}},
			{"KmsThrottled", "KMS.ThrottlingException", 400, &types.KmsThrottled{}},
			{"KmsDisabled", "KMS.DisabledException", 400, &types.KmsDisabled{}},
			{"KmsOptInRequired", "KMS.OptInRequired", 403, &types.KmsOptInRequired{}},
			{"InvalidAddress", "InvalidAddress", 404, &types.InvalidAddress{}},
			{"QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue", 400, &types.QueueDoesNotExist{}},
		} {
			r.always(localsqs.Fault{Error: c.name})
			_, err := r.receive(sqs.ReceiveMessageInput{})
			r.wantCode(err, c.code)
			response, ok := errors.AsType[*smithyhttp.ResponseError](err)
			if !ok || response.HTTPStatusCode() != c.status || c.typed != nil && reflect.TypeOf(response.Err) != reflect.TypeOf(c.typed) {
				r.t.Errorf("%s gave %v, want status %d and %T", c.name, err, c.status, c.typed)
			}
		}
		r.Intercept(nil)
		r.expect("a1 a2 a3")
	})
}

func TestBrokenExchanges(t *testing.T) {
	untouched, taken := localsqs.Depth{Visible: 3}, localsqs.Depth{Visible: 2, InFlight: 1}
	is := func(want error) func(error) bool { return func(err error) bool { return errors.Is(err, want) } }
	isReset := func(err error) bool {
		_, ok := errors.AsType[*smithyhttp.RequestSendError](err)
		return ok
	}
	for name, c := range map[string]struct {
		fault localsqs.Fault
		seen  func(error) bool
		depth localsqs.Depth
	}{
		"dropped request":  {localsqs.Fault{DropRequest: true}, isReset, untouched},
		"dropped response": {localsqs.Fault{DropResponse: true}, isReset, taken},
		"cut":              {localsqs.Fault{CutResponse: true}, is(io.ErrUnexpectedEOF), taken},
		"cut, no length":   {localsqs.Fault{CutResponse: true, OmitContentLength: true}, is(io.ErrUnexpectedEOF), taken},
		"empty":            {localsqs.Fault{EmptyBody: true}, is(nil), taken},
		"hung request":     {localsqs.Fault{Hang: true}, is(context.Canceled), untouched},
		"hung response":    {localsqs.Fault{HangResponse: true}, is(context.Canceled), taken},
	} {
		t.Run(name, func(t *testing.T) {
			overBothTransports(t, func(r *fixture) {
				ctx, cancel := context.WithCancel(r.t.Context())
				defer cancel()
				giveUp := func() { time.AfterFunc(10*time.Millisecond, cancel) }
				r.Intercept(func(localsqs.Call) localsqs.Fault {
					if c.fault.Hang {
						giveUp()
					}
					return c.fault
				})
				if c.fault.HangResponse {
					r.Observe(func(localsqs.Event) { giveUp() })
				}
				out, err := r.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: r.url})
				if !c.seen(err) || err == nil && len(out.Messages) > 0 {
					r.t.Errorf("got %+v and %v", out, err)
				}
				r.Close()
				r.wantDepth(c.depth)
			})
		})
	}
}

func TestCallNamesTheEntriesThatAFaultFails(t *testing.T) {
	overBothTransports(t, func(r *fixture) {
		held := r.expect("a1 a2 a3")
		calls := make(chan localsqs.Call, 1)
		r.Intercept(func(call localsqs.Call) localsqs.Fault {
			calls <- call
			return localsqs.Fault{FailEntries: []int{1}}
		})
		if failed := r.deleteBatch(held...); len(failed) != 1 || *failed[0].Id != "1" || failed[0].SenderFault {
			r.t.Errorf("failed entries are %+v", failed)
		}
		r.wantDepth(localsqs.Depth{InFlight: 1})
		want := localsqs.Call{
			Action: "DeleteMessageBatch", Queue: "q", AccessKeyID: "local", Region: "us-east-1",
			MessageIDs: []string{*held[0].MessageId, *held[1].MessageId, *held[2].MessageId},
		}
		if got := <-calls; !reflect.DeepEqual(got, want) {
			r.t.Errorf("the call is %+v, want %+v", got, want)
		}
	})
}

func TestCorruptionSpoilsOneDeliveryOfOneMessage(t *testing.T) {
	overBothTransports(t, func(r *fixture) {
		r.always(localsqs.Fault{CorruptBody: true, CorruptAt: 1})
		out, err := r.client.ReceiveMessage(r.t.Context(), &sqs.ReceiveMessageInput{QueueUrl: r.url, MaxNumberOfMessages: 3},
			func(o *sqs.Options) { o.DisableMessageChecksumValidation = true })
		r.must(err)
		for i, m := range out.Messages {
			if intact := fmt.Sprintf("%x", md5.Sum([]byte(*m.Body))) == aws.ToString(m.MD5OfBody); intact != (i != 1) {
				r.t.Errorf("message %d is intact: %t", i, intact)
			}
		}
		r.Intercept(nil)
		r.must(r.hide(out.Messages[1], 0))
		r.expect("a2")
	})
}

func TestContentLengthIsGivenUnlessOmitted(t *testing.T) {
	overBothTransports(t, func(r *fixture) {
		for _, omit := range []bool{false, true} {
			r.always(localsqs.Fault{OmitContentLength: omit})
			out, err := r.client.ReceiveMessage(r.t.Context(), &sqs.ReceiveMessageInput{QueueUrl: r.url})
			r.must(err)
			response, _ := middleware.GetRawResponse(out.ResultMetadata).(*smithyhttp.Response)
			if len(out.Messages) != 1 || (response.ContentLength < 0) != omit {
				r.t.Errorf("omit %t: %d messages, length %d", omit, len(out.Messages), response.ContentLength)
			}
		}
	})
}
