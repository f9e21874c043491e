package s3event

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestReadAtMakesFewRequests(t *testing.T) {
	large := strings.Repeat(content, 100_000)
	for name, ignoresRange := range map[string]bool{"with ranges": false, "without": true} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			f := start(t, func(f *fixture, number int64, w http.ResponseWriter, r *http.Request) {
				if requests.Store(number); ignoresRange {
					r.Header.Del("Range")
				}
				if number == 2 {
					refuse(w, http.StatusServiceUnavailable, "SlowDown")
					return
				}
				f.Handler.ServeHTTP(w, r)
			})
			f.Put(announced.Key, large)
			r, err := Open(t.Context(), f.from, announced, f.retryOnce)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = r.Close() }()
			got := make([]byte, 10)
			for _, offset := range []int{len(large) - 10, 4, 14, 900_000, 1_800_000} {
				if _, err := r.ReadAt(got, int64(offset)); err != nil || string(got) != large[offset:offset+10] {
					t.Fatalf("got %q and %v at %d", got, err, offset)
				}
			}
			if requests.Load() != 4 {
				t.Errorf("made %d requests, want 3 and a retry", requests.Load())
			}
			if n, err := r.ReadAt(got, int64(len(large)-3)); n != 3 || err != io.EOF { //nolint:errorlint // It must not be wrapped.
				t.Errorf("got %d bytes and %v at the end", n, err)
			}
		})
	}
}

func TestReadAtNoticesAnOverwrite(t *testing.T) {
	f := start(t, nil)
	f.Put(announced.Key, strings.Repeat("a", 2*maxSkip))
	r, err := Open(t.Context(), f.from, announced, f.retryOnce)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	f.Put(announced.Key, strings.Repeat("b", 2*maxSkip))
	_, err = r.ReadAt(make([]byte, 1), 2*maxSkip-1)
	wantObjectError(t, err, false, "overwritten")
}
