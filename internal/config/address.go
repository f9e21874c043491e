package config

import (
	"errors"
	"strings"

	"source-sqs/internal/object"
)

// Address returns the sink's folder or bucket. Its Kind is empty for any other sink.
func (s Sink) Address() object.Address { return DLQ{URL: string(s.URL)}.Address() }

// Address returns where the dead letters go. Its Kind is empty if there is no valid location.
func (d DLQ) Address() object.Address {
	if d.Bucket != "" {
		return object.InBucket(strings.TrimSuffix(strings.TrimPrefix(d.Bucket, "s3://"), "/"), d.KeyPathPrefix)
	}
	address, _ := d.parseURL() // Check reports the error
	return address
}

func (d DLQ) parseURL() (object.Address, error) {
	if strings.HasPrefix(strings.ToLower(d.URL), "file:") {
		return object.ParseFile(d.URL)
	}
	if address, err := object.ParseS3(d.URL); err == nil && strings.HasPrefix(strings.ToLower(d.URL), "s3:") {
		return address, nil
	}
	return object.Address{}, errors.New("must be s3://BUCKET/PREFIX or file:DIR")
}
