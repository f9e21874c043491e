package sqswire

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/segmentio/encoding/json"
)

// decodeError returns the same error types as the SDK, so that awserr can classify both.
func decodeError(answer *http.Response) error {
	var problem struct {
		Type    string `json:"__type"`
		Message string `json:"message"`
	}
	// If the body names no error, the status code is used.
	_ = json.NewDecoder(io.LimitReader(answer.Body, maxSmallResponse)).Decode(&problem)
	queryCode, _, _ := strings.Cut(answer.Header.Get("X-Amzn-Query-Error"), ";")
	typeName := problem.Type[strings.LastIndexByte(problem.Type, '#')+1:]
	return &smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: answer},
		Err: &smithy.GenericAPIError{
			Code:    cmp.Or(queryCode, typeName, fmt.Sprintf("HTTP %d", answer.StatusCode)),
			Message: problem.Message,
		},
	}
}
