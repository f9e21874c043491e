package buckettest

import (
	"net/http"
	"net/http/httptest"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/object"
)

// Behind returns the bucket, with no retries. Its requests go first to front, if that is not nil, which reports whether it has answered.
func (s *Server) Behind(front func(http.ResponseWriter, *http.Request) bool) *object.Bucket {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if front == nil || !front(w, r) {
			s.Handler.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(proxy.Close)
	return object.NewBucket(s.Account.S3(connect.Access{Endpoint: proxy.URL}), Name, "", func(o *s3.Options) { o.Retryer = retry.OnlyForClock() })
}
