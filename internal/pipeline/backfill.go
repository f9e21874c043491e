package pipeline

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/object"
)

// PayloadBucket returns a bucket as a capture of the only binding would reach it: with its credentials and endpoint, in its own region.
func (p *Pipeline) PayloadBucket(ctx context.Context, name string) (*object.Bucket, error) {
	clients, err := p.loadClients(ctx, connect.DefaultRegion)
	if err != nil {
		return nil, err
	}
	bucket := object.NewBucket(clients.payloads(p.Bindings[0]), name, "", func(o *s3.Options) { o.UsePathStyle = o.UsePathStyle || o.BaseEndpoint != nil })
	bucket.FollowRegion()
	return bucket, nil
}
