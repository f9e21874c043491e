// Package deadletter writes and reads dead letters, in the files of Data Prepper's S3 dead-letter store.
package deadletter

import (
	"errors"
	"fmt"
	"path/filepath"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/object"
	"source-sqs/internal/object/template"
)

// A place is where dead letters are kept.
type place struct {
	store  object.Store
	path   string // the prefix as it was written
	prefix template.Template
}

func locate(account connect.Account, c config.DLQ) (place, error) {
	var p place
	switch address := c.Address(); address.Kind {
	case object.KindFile:
		p.store, p.path = object.Disk{}, filepath.ToSlash(filepath.Clean(address.Path))
		if p.path == "." {
			return p, nil // with no prefix, since the paths beneath it have none
		}
	case object.KindS3:
		b := c.OpenBucket(account.S3(c.Access), address.Bucket)
		if c.Region == "" {
			b.FollowRegion() // starting with the capture's
		}
		p.store, p.path = b, address.Prefix
	default:
		return p, errors.New("the dead-letter store must be s3://BUCKET/PREFIX or file:DIR")
	}
	var err error
	if p.prefix, err = template.ParseTimePrefix(p.path); err != nil {
		return p, fmt.Errorf("the dead-letter store's prefix %w", err)
	}
	return p, nil
}
