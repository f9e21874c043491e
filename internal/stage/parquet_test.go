package stage

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"source-sqs/spec"
	"source-sqs/tests/buckettest"
)

func TestParquetObjectsTakeFewRequests(t *testing.T) {
	const notification = `{"s3Bucket":"` + buckettest.Name + `","s3ObjectKey":["k"]}`
	for name, c := range map[string]struct {
		rows              int
		requests, failing int64
	}{
		"small":  {rows: 3, requests: 1},
		"large":  {rows: 100, requests: 4},
		"outage": {rows: 100, requests: 4, failing: 4},
	} {
		t.Run(name, func(t *testing.T) {
			rows := make([]struct{ Blob []byte }, c.rows)
			for i := range rows {
				rows[i].Blob = []byte(strings.Repeat("a", 100_000))
			}
			var file bytes.Buffer
			if err := parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(10), parquet.DefaultEncoding(&parquet.Plain)); err != nil {
				t.Fatal(err)
			}
			var requests atomic.Int64
			account := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) == c.failing {
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				}
				w.Header().Set("ETag", `"1"`)
				http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file.Bytes()))
			})
			binding := both()
			binding.Unwrap = []spec.Wrapper{spec.WrapperS3Event}
			s := bind(t, Options{S3: account.Payloads()}, *binding)
			s.Retry = func(context.Context, int, error) bool { return false }
			results, err := collect(s.Run(t.Context(), withBody(notification)))
			if (err != nil) != (c.failing > 0) || err == nil && len(results) != c.rows || requests.Load() != c.requests {
				t.Errorf("got %d results and %v from %d requests", len(results), err, requests.Load())
			}
			for _, result := range results {
				if result.Failure != nil {
					t.Fatal(result.Failure)
				}
			}
		})
	}
}
