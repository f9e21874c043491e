package sqswire_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqs/sqswire"
)

func newClient(t *testing.T, sdk *sqs.Client) *sqswire.Client {
	t.Helper()
	client, err := sqswire.New(t.Context(), sdk)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func newQueue(t *testing.T) (*localsqs.Server, string) {
	t.Helper()
	server := localsqs.New(localsqs.Options{})
	t.Cleanup(server.Close)
	url, err := server.CreateQueue("orders", nil)
	if err != nil {
		t.Fatal(err)
	}
	return server, url
}

func TestAddressesAndSignsAsTheSDKDoes(t *testing.T) {
	for _, options := range []sqs.Options{
		{Region: "eu-west-1"},
		{Region: "cn-north-1"},
		{Region: "us-east-2", EndpointOptions: sqs.EndpointResolverOptions{UseFIPSEndpoint: aws.FIPSEndpointStateEnabled}},
		{Region: "fr-par", BaseEndpoint: aws.String("http://127.0.0.1:9324/context")},
	} {
		var seen []string
		options.RetryMaxAttempts = 1
		options.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "key", SecretAccessKey: "secret", SessionToken: "token"}, nil
		})
		// Nothing is sent: the transport only looks.
		options.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			scope := strings.Split(strings.Split(r.Header.Get("Authorization"), ",")[0], "/")[2:]
			seen = append(seen, fmt.Sprint(r.URL, scope, r.Header["X-Amz-Target"], r.Header["Content-Type"], r.Header["X-Amz-Security-Token"]))
			return nil, io.EOF
		})
		sdk := sqs.New(options)
		_, _ = sdk.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: aws.String("q")})
		_, _ = newClient(t, sdk).Attributes(t.Context(), "q")
		if len(seen) != 2 || seen[0] != seen[1] {
			t.Errorf("the SDK and we sent %q", seen)
		}
	}
}

func TestKeysThatExpireEarlyAreReplaced(t *testing.T) {
	server, url := newQueue(t)
	server.Intercept(func(call localsqs.Call) localsqs.Fault {
		if call.AccessKeyID == "key-1" {
			return localsqs.Fault{Error: "ExpiredToken"}
		}
		return localsqs.Fault{}
	})
	var issued atomic.Int32
	client := newClient(t, server.Client(func(o *sqs.Options) {
		o.Credentials = aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: fmt.Sprint("key-", issued.Add(1)), SecretAccessKey: "secret"}, nil
		}))
	}))
	if _, err := client.Attributes(t.Context(), url); err == nil || awserr.Permanent(err) {
		t.Fatalf("got %v, want a transient fault", err)
	}
	if _, err := client.Attributes(t.Context(), url); err != nil {
		t.Fatal(err)
	}
}

func TestSignsByTheServersClock(t *testing.T) {
	queues, url := newQueue(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		now := time.Now().Add(time.Hour)
		w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
		if signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")); now.Sub(signed).Abs() > 5*time.Minute {
			http.Error(w, `{"__type":"InvalidSignatureException"}`, http.StatusForbidden)
			return
		}
		queues.ServeHTTP(w, r)
	}))
	defer server.Close()
	client := newClient(t, queues.Client(func(o *sqs.Options) { o.BaseEndpoint, o.HTTPClient = &server.URL, server.Client() }))
	if _, err := client.Attributes(t.Context(), url); err == nil || awserr.Permanent(err) {
		t.Fatalf("got %v, want a transient fault", err)
	}
	if _, err := client.Attributes(t.Context(), url); err != nil {
		t.Fatal(err)
	}
}

func TestResponseWithoutALength(t *testing.T) {
	for _, size := range []int{10, 300_000} {
		server, url := newQueue(t)
		server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{OmitContentLength: true} })
		if err := server.Send("orders", localsqs.Message{Body: strings.Repeat("x", size)}); err != nil {
			t.Fatal(err)
		}
		response, err := newClient(t, server.Client()).Receive(t.Context(), sqswire.Poll{QueueURL: url, Max: 10})
		if err != nil {
			t.Fatal(err)
		}
		body, err := response.Read(nil)
		response.Close()
		if err != nil {
			t.Fatal(err)
		}
		got, err := new(sqswire.Decoder).Decode(body)
		if err != nil || len(got) != 1 || len(got[0].Body) != size || (response.Size < 0) != (size > 10) {
			t.Errorf("a body of %d bytes gave size %d, %d messages and %v", size, response.Size, len(got), err)
		}
	}
}
