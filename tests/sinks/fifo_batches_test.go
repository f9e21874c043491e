package sinks_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http/httptest"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/tests/harness"
)

// captureToBucket starts a capture to S3. The function that it returns waits for the queues
// to empty, stops the capture, and returns each object's documents in order of writing.
func captureToBucket(t *testing.T, options string, queues ...*harness.Queue) (finish func() [][]harness.Doc) {
	t.Helper()
	backend := s3mem.New()
	harness.Must(t, backend.CreateBucket("lake"))
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	args := []string{"capture", "--config", harness.WriteConfig(t, `{"sink":{"url":"s3://lake/","endpoint":%q%s}}`, server.URL, options)}
	for _, q := range queues {
		args = append(args, q.URL)
	}
	p := queues[0].SourceSQS(args...).Start(t)

	return func() (objects [][]harness.Doc) {
		for _, q := range queues {
			q.AwaitDepth(harness.Depth{})
		}
		p.Signal(syscall.SIGTERM)
		p.Finish().WantStatus(0)
		listing, err := backend.ListBucket("lake", nil, gofakes3.ListBucketPage{})
		harness.Must(t, err)
		for _, entry := range listing.Contents {
			object, err := backend.GetObject("lake", entry.Key, nil)
			harness.Must(t, err)
			unzipped, err := gzip.NewReader(object.Contents)
			harness.Must(t, err)
			text, err := io.ReadAll(unzipped)
			harness.Must(t, err)
			objects = append(objects, harness.Outcome{T: t, Stdout: string(text)}.Docs())
		}
		return objects
	}
}

// sendToGroups sends the queue's next message, taking that many groups in turn.
func sendToGroups(q *harness.Queue, groups int) {
	_, err := q.Client.SendMessage(q.T.Context(), &sqs.SendMessageInput{
		QueueUrl:               &q.URL,
		MessageBody:            aws.String(fmt.Sprintf(`{"n":%d}`, q.Sent)),
		MessageGroupId:         aws.String(strconv.Itoa(q.Sent % groups)),
		MessageDeduplicationId: aws.String(strconv.Itoa(q.Sent)),
	})
	harness.Must(q.T, err)
	q.Sent++
}

func TestLightFIFOTrafficMakesFewObjects(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]string{"flush_age": `,"flush_age":"5s"`, "default": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := harness.Embedded(t).CreateQueue("orders.fifo")
			finish := captureToBucket(t, options, q)
			for tick := time.Tick(100 * time.Millisecond); q.Sent < 200; <-tick {
				sendToGroups(q, 20)
			}
			objects := finish()
			q.WantEachOnce(slices.Concat(objects...))
			if len(objects) > 10 {
				t.Errorf("200 messages made %d objects, want at most 10", len(objects))
			}
		})
	}
}

// If each of the backlog's 30 batches waited for S3's default age, the queue would not empty in time.
func TestAFIFOBacklogDoesNotShrinkAStandardQueuesBatches(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	fifo, standard := s.CreateQueue("orders.fifo"), s.CreateQueue("clicks")
	for range 300 {
		sendToGroups(fifo, 1)
	}
	began := time.Now()
	finish := captureToBucket(t, "", fifo, standard)
	for tick := time.Tick(20 * time.Millisecond); standard.Sent < 100; <-tick {
		standard.Fill(1)
	}
	objects := finish()
	allowed := int(time.Since(began) / (5 * time.Second))

	fifo.WantEachOnce(slices.Concat(objects...))
	standard.WantEachOnce(slices.Concat(objects...))
	withStandard := slices.DeleteFunc(objects, func(docs []harness.Doc) bool {
		return !slices.ContainsFunc(docs, func(d harness.Doc) bool { return d.Meta.QueueURL == standard.URL })
	})
	if len(withStandard) > allowed {
		t.Errorf("the standard queue is in %d objects, want at most %d: one for each flush age", len(withStandard), allowed)
	}
}
