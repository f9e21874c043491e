package capture

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/connect"
	"source-sqs/spec"
)

// Connect returns an endpoint's clients: the SQS client for [New], and the S3 client for [Options].
// If the endpoint has no region or no keys, they come from the environment and the AWS profile,
// as in any AWS tool. Connect fails if it finds none. It does not call SQS or S3.
func Connect(ctx context.Context, endpoint spec.Endpoint) (*sqs.Client, *s3.Client, error) {
	var err error
	endpoint.Advanced.Check(func(field, text string) { err = fmt.Errorf("advanced.%s %s", field, text) })
	if err != nil {
		return nil, nil, err
	}
	cfg, err := connect.Ambient(ctx, endpoint, "", nil)
	if err != nil {
		return nil, nil, err
	}
	account := connect.Account{Config: cfg, Endpoint: endpoint.Advanced.Endpoint}
	return connect.SQS(cfg), account.Payloads(), nil
}
