// Package dlq writes and reads dead letters, in the files of Data Prepper's S3 dead-letter queue.
package dlq

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"

	"source-sqs/internal/aws/bucket"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/sink/keyprefix"
	"source-sqs/internal/sink/sinkurl"
)

// A store is a [bucket.Bucket], or the local disk behind the same interface.
type store interface {
	Check(ctx context.Context, prefix string) error
	Put(ctx context.Context, key, contentType string, content []byte) error
	List(ctx context.Context, prefix string) iter.Seq2[bucket.Object, error]
	Open(ctx context.Context, key string) (io.ReadCloser, error)
	Remove(ctx context.Context, key string) error
	URL(key string) string
}

// A place is where dead letters are kept.
type place struct {
	store  store
	path   string // the prefix as it was written
	prefix keyprefix.Prefix
}

func locate(account connect.Account, c config.DLQ) (place, error) {
	var p place
	switch address := c.Address(); address.Kind {
	case sinkurl.File:
		p.store, p.path = disk{}, filepath.ToSlash(filepath.Clean(address.Path))
		if p.path == "." {
			return p, nil // with no prefix, since the paths beneath it have none
		}
	case sinkurl.S3:
		b := c.OpenBucket(account.S3(c.Access), address.Bucket)
		if c.Region == "" {
			b.FollowRegion() // starting with the capture's
		}
		p.store, p.path = b, address.Prefix
	default:
		return p, errors.New("the dead-letter queue must be s3://BUCKET/PREFIX or file:DIR")
	}
	var err error
	if p.prefix, err = keyprefix.Parse(p.path); err != nil {
		return p, fmt.Errorf("the dead-letter queue's prefix %w", err)
	}
	return p, nil
}
