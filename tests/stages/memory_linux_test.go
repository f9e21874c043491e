//go:build !race

package stages_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
)

// The queues feed two sets of sinks, so each set's readers have a share of their own.
const mixedConfig = `
dlq: file:%[1]s/letters
bindings:
  - {queueUrl: tables, unwrap: [s3-event], payloadBuckets: [%[2]s], filter: .n == 0}
  - {queueUrl: windows, unwrap: [s3-event], payloadBuckets: [%[2]s], filter: .n == 0}
  - {queueUrl: packed, decode: [base64, gzip], filter: .a | length > 0, transform: .a |= length}
  - {queueUrl: kept, decode: [base64, gzip], filter: .pad | length > 0, transform: .pad += "!"}
  - {queueUrl: bodies}
  - {queueUrl: pointers, unwrap: [s3], payloadBuckets: [%[2]s]}
sinks:
  - {name: slow, url: '%[3]s'}
  - {name: plain, url: 'file:%[1]s/plain'}
  - {name: gzipped, url: 'file:%[1]s/gzipped', gzip: true}
  - {name: table, url: 'file:%[1]s/table', format: parquet, flush_age: 200ms, queues: [windows, packed, kept, bodies, pointers]}
`

// mixedSizes are in MiB. They leave a margin for the collector, which falls behind on a busy machine.
type mixedSizes struct{ container, page, window, document, bodies int }

func TestEveryKindOfLargeInputAtOnceFitsTheContainer(t *testing.T) {
	for _, sizes := range []mixedSizes{
		{container: 256, page: 90, window: 32, document: 15, bodies: 80},
		{container: 128, page: 30, window: 8, document: 5, bodies: 24},
	} {
		t.Run(fmt.Sprint(sizes.container, "MiB"), func(t *testing.T) { testMixedInput(t, sizes) })
	}
}

func testMixedInput(t *testing.T, sizes mixedSizes) {
	var stored atomic.Int64
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		if body, err := io.ReadAll(r.Body); err == nil {
			stored.Add(int64(bytes.Count(body, []byte("\n"))))
		}
	}))
	t.Cleanup(slow.Close)

	server, bucket, folder := harness.Embedded(t), buckettest.Start(t), t.TempDir()
	bucket.Put("table", withOnePage(t, sizes.page))
	bucket.Put("window", withWindow(t, sizes.window))
	bucket.Put("payload", padded(0, 7<<20))
	announce := `{"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{"bucket":{"name":"` + buckettest.Name + `"},"object":{"key":%q}}}]}`
	pack := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(gzipped(t, text))) }
	var queues []*harness.Queue
	var sent int64
	for name, load := range map[string]struct {
		messages int
		body     string // which gives one document
	}{
		"tables":   {6, fmt.Sprintf(announce, "table")},
		"windows":  {4, fmt.Sprintf(announce, "window")},
		"packed":   {4, pack(`{"a":[` + strings.Repeat(`{"a":"`+strings.Repeat("x", 200)+`"},`, sizes.document<<20/209) + `0]}`)},
		"kept":     {4, pack(padded(0, sizes.document<<20))},
		"bodies":   {sizes.bodies, padded(0, 1<<20)},
		"pointers": {6, `["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":"` + buckettest.Name + `","s3Key":"payload"}]`},
	} {
		q := server.CreateQueue(name)
		for range load.messages {
			send(q, load.body)
		}
		queues, sent = append(queues, q), sent+int64(load.messages)
	}

	p := server.SourceSQS("capture", "--config", harness.WriteConfig(t, mixedConfig, folder, buckettest.Name, slow.URL)).
		WithEnv("AWS_ENDPOINT_URL_S3="+bucket.Account.Endpoint, fmt.Sprintf("GOMEMLIMIT=%dMiB", sizes.container*4/5)).Start(t)
	for _, q := range queues {
		q.AwaitDepth(harness.Depth{})
	}
	peak := peakMiB(t, p.Cmd.Process.Pid)
	p.Signal(syscall.SIGTERM)
	p.Finish().WantStatus(0)
	if t.Logf("the peak was %d MiB", peak); peak >= sizes.container {
		t.Errorf("that is not within %d MiB", sizes.container)
	}
	if letters, _ := filepath.Glob(folder + "/letters/*"); stored.Load() != sent || len(letters) > 0 {
		t.Errorf("%d of %d documents were stored, and the dead letters are %q", stored.Load(), sent, letters)
	}
}

// padded returns a JSON object of about size bytes, and no more.
func padded(n, size int) string {
	return fmt.Sprintf(`{"n":%d,"pad":"%s"}`, n, strings.Repeat("x", size-32))
}

// withOnePage returns a Parquet file with a page of so many MiB. Only its first row has n = 0.
func withOnePage(t *testing.T, mib int) string {
	type row struct {
		N   int    `parquet:"n"`
		Pad string `parquet:"pad,plain"`
	}
	rows := slices.Repeat([]row{{1, strings.Repeat("x", 32<<10)}}, 32*mib)
	rows[0].N = 0
	var file bytes.Buffer
	harness.Must(t, parquet.Write(&file, rows, parquet.PageBufferSize(2*mib<<20), parquet.Compression(&parquet.Snappy)))
	return file.String()
}

// withWindow returns JSON Lines that fill a zstd window of so many MiB. Only the first has n = 0.
func withWindow(t *testing.T, mib int) string {
	var file bytes.Buffer
	w, err := zstd.NewWriter(&file, zstd.WithWindowSize(mib<<20), zstd.WithEncoderLevel(zstd.SpeedFastest))
	harness.Must(t, err)
	for n := range mib + 4 {
		_, err := fmt.Fprintln(w, padded(n, 1<<20))
		harness.Must(t, err)
	}
	harness.Must(t, w.Close())
	return file.String()
}

// peakMiB reads the peak of a running process. That of one which has ended would include the memory of the test.
// A full container gives up the pages of the binary that are not in use, so only about half of them are counted.
func peakMiB(t *testing.T, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	harness.Must(t, err)
	read := func(name string) (kib int) {
		_, figure, _ := strings.Cut(string(status), name+":")
		_, err := fmt.Sscan(figure, &kib)
		harness.Must(t, err)
		return kib
	}
	return (read("VmHWM") - read("RssFile")/2) >> 10
}
