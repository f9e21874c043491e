package awserr

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"sync"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// peekBytes is how much of a body is searched for an error code.
const peekBytes = 64 << 10

// IsErrorPage reports whether a response is an error that no AWS service wrote. The body can still be read afterwards.
func IsErrorPage(response *http.Response) bool {
	if response.StatusCode < http.StatusMultipleChoices {
		return false
	}
	start, err := io.ReadAll(io.LimitReader(response.Body, peekBytes))
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}

	has := func(header string) bool { return response.Header.Get(header) != "" }
	lower := bytes.ToLower(bytes.TrimSpace(start))
	switch {
	case has("X-Amzn-Query-Error"):
		return false
	case bytes.HasPrefix(lower, []byte("<html")), bytes.HasPrefix(lower, []byte("<!doctype html")):
		return true
	case slices.ContainsFunc([]string{"X-Amzn-Errortype", "X-Amzn-Requestid", "X-Amz-Request-Id", "X-Amz-Bucket-Region"}, has):
		return false
	}
	// A body that was truncated may have had a code further on.
	return err == nil && !bytes.Contains(start, []byte(`"__type"`)) && !bytes.Contains(start, []byte("<Code>"))
}

// A PageDetector turns the error pages that SDK clients get into a [PageError]. It remembers where each
// service has answered: a page from there is an outage, and one from elsewhere means a wrong endpoint.
type PageDetector struct {
	reached sync.Map // a set of endpoints
}

type endpoint struct{ service, host string }

// AddMiddleware is an API option for SDK clients.
func (d *PageDetector) AddMiddleware(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("DetectErrorPage", d.deserialize), middleware.After)
}

func (d *PageDetector) deserialize(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleDeserialize(ctx, in)
	service := awsmiddleware.GetServiceID(ctx)
	// Instance metadata and the like have errors of their own form.
	if err != nil || service != "SQS" && service != "S3" && service != "STS" {
		return out, metadata, err
	}
	at := endpoint{service, in.Request.(*smithyhttp.Request).URL.Host}
	response := out.RawResponse.(*smithyhttp.Response)
	if !IsErrorPage(response.Response) {
		d.reached.LoadOrStore(at, struct{}{})
		return out, metadata, nil
	}
	response.Body.Close()
	_, reached := d.reached.Load(at)
	return out, metadata, &PageError{Service: service, Host: at.host, Status: response.StatusCode, Reached: reached}
}
