package bucket

import (
	"path"
	"strings"

	"source-sqs/internal/sqs/sqslimit"
)

const maxKeyBytes = 1024

// SafeKey reports whether a key is safe to request. A server or proxy that normalises
// paths must not end up at the bucket itself, or outside it. The key must also be valid
// in XML, because S3 repeats it in its error responses.
func SafeKey(key string) bool {
	first, _, _ := strings.Cut(path.Clean("./"+key), "/")
	return first != "." && first != ".." && len(key) <= maxKeyBytes && !strings.ContainsFunc(key, sqslimit.Forbidden)
}
