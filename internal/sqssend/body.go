package sqssend

import (
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// plainBodies hides the WriteTo of a request's body. The SDK closes a body once the response's
// headers are in, after which that method fails. If net/http has yet to check for the body's
// end, it then drops the connection under the response, and what SQS stored is sent again.
type plainBodies struct{ aws.HTTPClient }

func (c plainBodies) Do(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		request.Body = struct{ io.ReadCloser }{request.Body}
	}
	return c.HTTPClient.Do(request)
}
