package s3event

import (
	"encoding/json"
	"fmt"
	"strings"
)

// FromReferences makes a notification of JSON values, each {bucket, key} with an optional etag and version.
// A key is taken as written. The error never quotes a value.
func FromReferences(references []string) (n Notification, err error) {
	for i, text := range references {
		var named struct{ Bucket, Key, ETag, Version string }
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields() // a misspelt version would have other content read
		if decoder.Decode(&named) != nil || named.Bucket == "" || named.Key == "" {
			return Notification{}, fmt.Errorf("result %d does not name an object: give {bucket, key} as strings, with no other field "+
				"but etag and version, or give empty for a message that announces none", i+1)
		}
		n.add(Object{Bucket: named.Bucket, Key: named.Key, etag: named.ETag, version: named.Version}, nil)
	}
	if len(n.Objects) > 0 {
		n.Skipped = ""
	}
	return n, nil
}
