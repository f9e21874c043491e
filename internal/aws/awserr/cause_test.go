package awserr_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdkretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
)

// failure returns the SDK's error for a call that handler answers.
func failure(ctx context.Context, handler http.HandlerFunc) error {
	server := httptest.NewServer(handler)
	defer server.Close()
	retryer := sdkretry.AddWithMaxBackoffDelay(sdkretry.NewStandard(), 1)
	client := sqs.New(sqs.Options{Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: aws.AnonymousCredentials{}, Retryer: retryer})
	_, err := client.ListQueues(ctx, nil)
	return err
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestCauseHasNoneOfTheSDKsWording(t *testing.T) {
	closeDownload := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		panic(http.ErrAbortHandler)
	}
	_, unresolved := sqs.New(sqs.Options{Credentials: aws.AnonymousCredentials{}}).ListQueues(t.Context(), nil) // with no region, nothing is sent
	late, cancel := context.WithTimeout(t.Context(), 0)
	cancel()
	for want, err := range map[string]error{
		"the answer (HTTP 200 OK) is incomplete, or is not from an AWS service": failure(t.Context(), answer(200, "<html>")),
		"the server closed the connection before its answer was complete":       failure(t.Context(), closeDownload),

		"HTTP 503 Service Unavailable":          failure(t.Context(), answer(503, "")),
		"InternalError: Try again":              failure(t.Context(), answer(500, `{"__type":"InternalError","message":"Try again."}`)),
		"AccessDenied":                          failure(t.Context(), answer(403, `{"__type":"AccessDenied"}`)),
		"no answer in time":                     failure(late, answer(200, "{}")),
		"Invalid Configuration: Missing Region": unresolved,
	} {
		if got := awserr.Cause(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestThrottlingSentAs403IsTransient(t *testing.T) {
	for body, throttled := range map[string]bool{
		`{"__type":"RequestThrottled"}`:                                       true,
		`{"__type":"AccessDenied","message":"Rate exceeded"}`:                 true,
		`{"message":"Request throttled due to too many requests"}`:            true,
		`{"__type":"AccessDenied","message":"No access to throttled-events"}`: false,
	} {
		if err := failure(t.Context(), answer(403, body)); awserr.Throttled(err) != throttled || awserr.Permanent(err) == throttled || awserr.Denied(err) == throttled {
			t.Errorf("%s: throttled is %v, and permanent %v", body, awserr.Throttled(err), awserr.Permanent(err))
		}
	}
}
