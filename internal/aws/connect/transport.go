package connect

import (
	"crypto/tls"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	sdkretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"source-sqs/internal/capacity"
)

const (
	// idleConnections is above the calls that a busy capture has in flight. With fewer,
	// every burst would close connections and pay for their handshakes again.
	idleConnections = 2048
	// Every connection holds both buffers. Bodies larger than them bypass them.
	readBuffer  = 2 << 10
	writeBuffer = 8 << 10
)

// newHTTPClient returns the SDK's own kind of client, the only one to which it can add AWS_CA_BUNDLE.
func newHTTPClient() *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		// On HTTP/2, a response that waits unread for memory would stall others on its connection.
		t.Protocols = new(http.Protocols)
		t.Protocols.SetHTTP1(true)
		t.ForceAttemptHTTP2 = false
		t.TLSClientConfig.NextProtos = nil
		t.TLSClientConfig.ClientSessionCache = tls.NewLRUClientSessionCache(0) // a backlog opens hundreds of connections
		// A capture keeps its polls below this cap, so deletes never wait behind them.
		limits := capacity.Default()
		t.MaxConnsPerHost = limits.Connections()
		t.MaxIdleConnsPerHost = min(idleConnections, t.MaxConnsPerHost)
		t.MaxIdleConns = min(2*idleConnections, t.MaxConnsPerHost)
		// Transparent gzip hides Content-Length, by which memory is budgeted.
		t.DisableCompression = true
		t.ReadBufferSize, t.WriteBufferSize = readBuffer, writeBuffer
	})
}

// sharedClients are the HTTP clients of all service clients that are made from one configuration.
type sharedClients struct {
	aws.HTTPClient // for every service but SQS
	sqs            aws.HTTPClient
}

// shared freezes a client's transport. Otherwise each service client would copy it and get its own pool.
func shared(client aws.HTTPClient) aws.HTTPClient {
	buildable, ok := client.(*awshttp.BuildableClient)
	if !ok {
		return plainBodies{client}
	}
	frozen := buildable.Freeze()
	forSQS := *frozen.(*http.Client) // a copy, which keeps the SDK's rules for redirects
	forSQS.Transport = newPooledTransport(buildable.GetTransport())
	return sharedClients{plainBodies{frozen}, plainBodies{directClient{&forSQS}}}
}

// A directClient tries its transport alone first, since http.Client copies the headers of every request in case of a redirect.
type directClient struct{ *http.Client }

func (c directClient) Do(request *http.Request) (response *http.Response, err error) {
	if request.GetBody != nil {
		if response, err = c.Transport.RoundTrip(request); err != nil || response.StatusCode/100 != 3 {
			return response, err
		}
		_ = response.Body.Close() // nothing was written to it
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return c.Client.Do(request)
}

// plainBodies hides the WriteTo of a request's body. The SDK closes a body once the response's
// headers are in, after which that method fails. If net/http has yet to check for the body's
// end, it then drops the connection under the response, and what AWS stored is sent again.
type plainBodies struct{ aws.HTTPClient }

func (c plainBodies) Do(request *http.Request) (*http.Response, error) {
	// Only the SDK's requests lack GetBody. Hiding the body of another would cost it a second packet.
	if _, risky := request.Body.(io.WriterTo); risky && request.GetBody == nil {
		request.Body = struct{ io.ReadCloser }{request.Body}
	}
	return c.HTTPClient.Do(request)
}

// newRetryer has no token bucket: an outage would empty it, and deletes would then get no retries.
func newRetryer() aws.Retryer {
	return sdkretry.NewStandard(func(o *sdkretry.StandardOptions) { o.RateLimiter = ratelimit.None })
}
