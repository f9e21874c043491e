package s3event

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/segmentio/encoding/json"

	"source-sqs/internal/object"
)

// Announce returns a notification of an existing object, in the form that S3 sends for a new one.
func Announce(bucket, region string, o object.Info) []byte {
	// Form encoding leaves only characters that need no escape in JSON. It changes no real bucket or region.
	encode := url.QueryEscape
	return fmt.Appendf(nil, `{"Records":[{"eventVersion":"2.1","eventSource":"aws:s3","awsRegion":"%s","eventTime":"%s","eventName":"ObjectCreated:Put",`+
		`"s3":{"s3SchemaVersion":"1.0","bucket":{"name":"%s"},"object":{"key":"%s","size":%d,"eTag":%s}}}]}`,
		encode(region), o.Modified.UTC().Format("2006-01-02T15:04:05.000Z"), encode(bucket),
		strings.ReplaceAll(encode(o.Key), "%2F", "/"), o.Size, json.AppendEscape(nil, strings.Trim(o.ETag, `"`), 0))
}
