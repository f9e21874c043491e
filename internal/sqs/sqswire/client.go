// Package sqswire makes the SQS calls that carry messages. Credentials,
// endpoint and transport are those of an SDK client; its middleware stack, signer
// and decoder, which would cost more than all the rest of a capture, are not used.
// A call is one attempt: the caller decides about retries.
package sqswire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
)

const contentType = "application/x-amz-json-1.0"

// ErrSignAgain is the transient error of a call that was refused for its keys or its time, which the client has since corrected.
var ErrSignAgain = errors.New("signing again")

// A Client is safe for concurrent use.
type Client struct {
	options  sqs.Options
	template *http.Request // has the endpoint, parsed once
	skew     atomic.Int64  // how far the server's clock is ahead of ours
	reached  atomic.Bool   // SQS has answered at the endpoint
	keys     *retry.Provider
	signer   signer
	payloads sync.Pool // of *[]byte, for batch requests
}

// New returns a client that calls what sdk would call, as whoever sdk is.
func New(ctx context.Context, sdk *sqs.Client) (*Client, error) {
	options := sdk.Options()
	endpoint, err := options.EndpointResolverV2.ResolveEndpoint(ctx, sqs.EndpointParameters{
		Region:       &options.Region,
		Endpoint:     options.BaseEndpoint,
		UseFIPS:      new(options.EndpointOptions.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled),
		UseDualStack: new(options.EndpointOptions.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled),
	})
	if err != nil {
		return nil, awserr.Wrap(fmt.Sprintf("finding the SQS endpoint of region %q: ", options.Region), err, "")
	}
	endpoint.URI.Path = cmp.Or(endpoint.URI.Path, "/")
	// A proxy may drop a default port from the Host header, which is signed.
	endpoint.URI.Host = strings.TrimSuffix(endpoint.URI.Host, map[string]string{"http": ":80", "https": ":443"}[endpoint.URI.Scheme])
	template, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, endpoint.URI.String(), nil)
	if err != nil {
		return nil, err
	}
	return &Client{options: options, template: template, keys: retry.Renewable(options.Credentials), signer: signer{region: options.Region}}, nil
}

// post returns once the headers of a successful response have arrived.
// Its timeout is wait plus retry.CallTimeout.
func (c *Client) post(ctx context.Context, target string, payload []byte, wait time.Duration) (*Response, error) {
	response := new(Response)
	ctx = response.watchdog.Start(ctx, wait+retry.CallTimeout)
	err := c.exchange(ctx, response, target, payload)
	if err != nil {
		response.Close()
		return nil, response.watchdog.Cause(err)
	}
	response.watchdog.Pause()
	return response, nil
}

func (c *Client) newRequest(ctx context.Context, target string, payload []byte) *http.Request {
	request := c.template.WithContext(ctx)
	request.ContentLength = int64(len(payload))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(payload)), nil }
	request.Body, _ = request.GetBody()
	request.Header = http.Header{
		"Content-Type":      {contentType},
		"User-Agent":        {"source-sqs"},
		"X-Amz-Target":      {target},
		"X-Amzn-Query-Mode": {"true"},
	}
	return request
}

func (c *Client) exchange(ctx context.Context, response *Response, target string, payload []byte) error {
	request, skew := c.newRequest(ctx, target, payload), time.Duration(c.skew.Load())
	keys, err := c.sign(request, payload, time.Now().Add(skew))
	if err != nil {
		return err
	}
	answer, err := c.options.HTTPClient.Do(request) //nolint:bodyclose // Response.Close closes it.
	if err != nil {
		return err
	}
	response.watchdog.Body, response.Size = answer.Body, answer.ContentLength
	if answer.StatusCode == http.StatusOK {
		c.reached.Store(true)
		return nil
	}

	if awserr.IsErrorPage(answer) {
		return &awserr.PageError{Service: "SQS", Host: request.URL.Host, Status: answer.StatusCode, Reached: c.reached.Load()}
	}
	c.reached.Store(true)
	refusal := decodeError(answer)
	if c.keys.Renew(ctx, keys, refusal) || c.adoptClock(answer, skew) {
		// The error is not wrapped, so that it counts as transient: the next attempt is signed differently.
		return fmt.Errorf("%w after %s", ErrSignAgain, awserr.Code(refusal))
	}
	return refusal
}

func (c *Client) sign(request *http.Request, payload []byte, now time.Time) (aws.Credentials, error) {
	if c.options.Credentials == nil {
		return aws.Credentials{}, nil
	}
	keys, err := c.options.Credentials.Retrieve(request.Context())
	if err != nil {
		return keys, fmt.Errorf("getting credentials: %w", err)
	}
	c.signer.sign(request, payload, keys, now)
	return keys, nil
}

// adoptClock switches to the server's clock for signing if ours is off by nearly
// the five minutes that AWS allows. It reports whether it switched.
func (c *Client) adoptClock(refused *http.Response, used time.Duration) bool {
	serverTime, err := http.ParseTime(refused.Header.Get("Date"))
	if err != nil || refused.StatusCode >= 500 {
		return false
	}
	skew := time.Until(serverTime)
	if (skew - used).Abs() < 4*time.Minute {
		return false
	}
	c.skew.Store(int64(skew))
	return true
}
