package s3sink

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/google/uuid"
	"github.com/sirupsen/logrus"
	"github.com/sirupsen/logrus/hooks/test"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/tests/buckettest"
	"source-sqs/tests/sinktest"
)

func startDeduping(t *testing.T, client *s3.Client, c config.Sink) *sink.Batcher {
	t.Helper()
	d, err := New(client, buckettest.Name, "lake/%{yyyy}", c, logrus.New())
	if err != nil {
		t.Fatal(err)
	}
	s := sink.New(d, sink.Options{})
	t.Cleanup(func() { _ = s.Close(t.Context()) })
	return s
}

func TestAReplicaSkipsOnlyWhatAnotherStored(t *testing.T) {
	sinktest.InEachFormat(t, func(t *testing.T, c config.Sink) {
		server := buckettest.Start(t)
		first, second := startDeduping(t, server.Account.S3(connect.Access{}), c), startDeduping(t, server.Account.S3(connect.Access{}), c)
		early := sinktest.Item("q", "a", 1)
		early.Message.FirstReceivedAt = time.Now().Add(time.Hour) // our clock is behind
		sinktest.Commit(t, first, 0, early)
		if requests := len(server.Requests()); requests != 1 {
			t.Errorf("a first delivery took %d requests", requests)
		}
		early.Message.ReceiveCount = 2
		sinktest.Commit(t, second, 1, early)
		sinktest.Commit(t, second, 0, sinktest.Item("q", "b", 2), sinktest.Item("other", "a", 2))
		sinktest.Commit(t, first, 1, sinktest.Item("q", "b", 3), sinktest.Item("q", "c", 2))
	})
}

// losingClient loses the response to the first upload.
type losingClient struct {
	s3.HTTPClient
	uploads atomic.Int64
}

func (c *losingClient) Do(r *http.Request) (*http.Response, error) {
	response, err := c.HTTPClient.Do(r)
	if err == nil && r.Method == http.MethodPut && c.uploads.Add(1) == 1 {
		return nil, errors.Join(errors.New("connection reset"), response.Body.Close())
	}
	return response, err
}

func TestAnUploadWhoseResponseWasLostIsNotRepeated(t *testing.T) {
	sinktest.InEachFormat(t, func(t *testing.T, c config.Sink) {
		options := buckettest.Start(t).Account.S3(connect.Access{}).Options()
		client := &losingClient{HTTPClient: options.HTTPClient}
		options.HTTPClient = client
		sinktest.Commit(t, startDeduping(t, s3.New(options), c), 2, sinktest.Item("q", "a", 1), sinktest.Item("q", "b", 1))
		if uploads := client.uploads.Load(); uploads != 1 {
			t.Errorf("%d uploads, want 1", uploads)
		}
	})
}

func TestRecoveryCostsTheSameWithTenTimesAsManyOldObjects(t *testing.T) {
	for _, old := range []int{250, 2500} {
		server := buckettest.Start(t)
		for i := range old {
			at := time.Now().Add(-time.Duration(2+i) * time.Minute)
			server.Put(fmt.Sprintf("lake/2025/%s-%s.jsonl.gz", at.UTC().Format(nameTime), uuid.New()), "old")
		}
		s := startDeduping(t, server.Account.S3(connect.Access{}), config.Sink{Dedupe: new(true)})
		sinktest.Commit(t, s, 0, sinktest.Item("q", "a", 1))
		sinktest.Commit(t, s, 1, sinktest.Item("q", "a", 2))
		if requests := len(server.Requests()); requests != 3 {
			t.Errorf("with %d old objects there were %d requests, want an upload, a listing and a download", old, requests)
		}
	}
}

func TestDedupeWithoutTheListPermissionFailsAtStart(t *testing.T) {
	server := buckettest.Start(t)
	server.Refuse(http.MethodGet, http.StatusForbidden, "AccessDenied")
	d, err := New(server.Account.S3(connect.Access{}), buckettest.Name, "lake", config.Sink{Dedupe: new(true)}, logrus.New())
	if err != nil {
		t.Fatal(err)
	}
	if err := d.Check(t.Context()); !sink.IsPermanent(err) || !strings.Contains(err.Error(), "s3:ListBucket") {
		t.Errorf("got %v, want a permanent error that names s3:ListBucket", err)
	}
}

func TestOnlyTheSameContentIsSkipped(t *testing.T) {
	sinktest.InEachFormat(t, func(t *testing.T, c config.Sink) {
		client := buckettest.Start(t).Account.S3(connect.Access{})
		sinktest.SkipsOnlyTheSameContent(t, c, func(c config.Sink) *sink.Batcher { return startDeduping(t, client, c) })
	})
}

func TestByDefaultABucketThatCannotBeReadIsStillWrittenTo(t *testing.T) {
	for _, refusedAtStart := range []bool{true, false} {
		server := buckettest.Start(t)
		log, logs := test.NewNullLogger()
		d, err := New(server.Account.S3(connect.Access{}), buckettest.Name, "lake", config.Sink{}, log)
		if err != nil {
			t.Fatal(err)
		}
		if refusedAtStart {
			server.Refuse(http.MethodGet, http.StatusForbidden, "AccessDenied")
		}
		if err := d.Check(t.Context()); err != nil {
			t.Fatal(err)
		}
		server.Refuse(http.MethodGet, http.StatusForbidden, "AccessDenied")
		s, before := sink.New(d, sink.Options{}), len(server.Requests())
		for count := range 3 {
			sinktest.Commit(t, s, 0, sinktest.Item("q", "a", 1+count))
		}
		if requests := len(server.Requests()) - before; refusedAtStart && requests != 3 {
			t.Errorf("three uploads took %d requests", requests)
		}
		if err := s.Close(t.Context()); err != nil || len(logs.AllEntries()) != 1 {
			t.Errorf("refused at start is %t: got %v and the log %v, want one line", refusedAtStart, err, logs.AllEntries())
		}
	}
}
