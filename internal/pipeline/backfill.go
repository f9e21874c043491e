package pipeline

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/object"
)

// PayloadBucket returns a bucket as a capture would reach it: with the queues' credentials and endpoint, in its own region.
func (p *Pipeline) PayloadBucket(ctx context.Context, name string) (*object.Bucket, error) {
	account, err := p.loadAccount(ctx, cmp.Or(p.QueuesRegion(), connect.DefaultRegion))
	if err != nil {
		return nil, err
	}
	bucket := object.NewBucket(account.Payloads(), name, "", func(o *s3.Options) { o.UsePathStyle = o.UsePathStyle || o.BaseEndpoint != nil })
	bucket.FollowRegion()
	return bucket, nil
}
