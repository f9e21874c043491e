package connect_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/connect"
	"source-sqs/spec"
)

func TestAnErrorPageIsTransientOnceTheServiceHasAnswered(t *testing.T) {
	inEachClient(t, func(t *testing.T, open func(aws.Config) func() error) {
		for status, page := range map[int]string{
			http.StatusFound:      "",
			http.StatusBadRequest: `{"message":"no route"}`,
			http.StatusForbidden:  "<!DOCTYPE html><title>Blocked</title><Code>7</Code>",
			http.StatusNotFound:   "404 page not found",
		} {
			var routed atomic.Bool
			environment(t, "AWS_REGION=eu-west-1", "AWS_ENDPOINT_URL="+serve(t, func(w http.ResponseWriter, _ *http.Request) bool {
				if !routed.Load() {
					w.WriteHeader(status)
					_, _ = io.WriteString(w, page)
				}
				return !routed.Load()
			}))
			call := open(ambient(t, spec.Endpoint{}, ""))
			if err := call(); !awserr.Permanent(err) || !strings.Contains(awserr.Hint(err), "check the endpoint") {
				t.Errorf("%d at the start: got %v, want it permanent", status, err)
			}
			routed.Store(true)
			if err := call(); err != nil {
				t.Fatal(err)
			}
			routed.Store(false)
			if err := call(); err == nil || awserr.Permanent(err) || !strings.Contains(awserr.Cause(err), "from a proxy") {
				t.Errorf("%d in mid-run: got %v, want it transient", status, err)
			}
		}
	})
}

func TestAnErrorPageInFrontOfSTSIsTransientAtARefresh(t *testing.T) {
	var broken atomic.Bool
	withWebIdentity(t, serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		if !broken.Load() {
			return false
		}
		if isSTS(r) {
			http.NotFound(w, r)
			return true
		}
		return answerError(w, r, "ExpiredToken")
	}))
	client := connect.SQS(ambient(t, spec.Endpoint{}, ""))
	broken.Store(true)
	if _, err := client.ListQueues(t.Context(), nil); err == nil || awserr.Permanent(err) || !strings.Contains(awserr.Cause(err), "not from STS") {
		t.Errorf("got %v, want it transient", err)
	}
}
