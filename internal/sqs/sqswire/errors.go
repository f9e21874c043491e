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

// decodeError gives the error types that the SDK would, so that one package can sort both.
func decodeError(answer *http.Response) error {
	var problem struct {
		Type    string `json:"__type"`
		Message string `json:"message"`
	}
	// Where the body names no error, the status has to do.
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
