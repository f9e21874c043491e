package config

import (
	"strings"

	"source-sqs/internal/sink/sinkurl"
)

// Address returns where the sink is. Its Kind is empty if there is no valid URL.
func (s Sink) Address() sinkurl.Address {
	address, err := sinkurl.Parse(string(s.URL))
	if err != nil {
		return sinkurl.Address{}
	}
	return address
}

// Address returns where the dead letters go. Its Kind is empty if they go nowhere.
func (d DLQ) Address() sinkurl.Address {
	if d.Bucket != "" {
		bucket := strings.TrimSuffix(strings.TrimPrefix(d.Bucket, "s3://"), "/")
		return sinkurl.Address{Kind: sinkurl.S3, Bucket: bucket, Prefix: d.KeyPathPrefix}
	}
	address, _ := sinkurl.Parse(d.URL) // Check reports a wrong one
	return address
}
