package s3sink

import (
	"compress/gzip"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/sirupsen/logrus"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/tests/buckettest"
	"source-sqs/tests/sinktest"
)

func open(t *testing.T, server *buckettest.Server, name string) sink.Destination {
	t.Helper()
	d, err := New(server.Account.S3(connect.Access{}), name, "a b+c/%{yyyy}", config.Sink{Access: connect.Access{BucketOwner: "123456789012"}}, logrus.New())
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func batchAt(t time.Time) *sink.Batch {
	return &sink.Batch{ID: uuid.New(), Time: t, Records: []*sink.Record{{Document: []byte(`{}`)}}}
}

func TestAnObjectIsGzippedLines(t *testing.T) {
	server := buckettest.Start(t)
	s, receipt := sink.New(open(t, server, buckettest.Name), sink.Options{}), make(sinktest.Receipt, 2)
	item := func(text string) capture.Item {
		return capture.Item{Document: []byte(text), Message: &document.Message{}, Receipt: receipt}
	}
	if err := s.Write(t.Context(), []capture.Item{item(`{"n":1.0}`), item(`{"n":"<2>"}`)}); err != nil {
		t.Fatal(err)
	}
	if err := s.Close(t.Context()); err != nil || len(receipt) != 2 || <-receipt != nil || <-receipt != nil {
		t.Fatalf("not both were committed, and the error is %v", err)
	}

	unzipped, err := gzip.NewReader(strings.NewReader(server.Get(server.Keys()[0])))
	if err != nil {
		t.Fatal(err)
	}
	if lines, err := io.ReadAll(unzipped); err != nil || string(lines) != "{\"n\":1.0}\n{\"n\":\"<2>\"}\n" {
		t.Errorf("the object holds %q, %v", lines, err)
	}
	header := server.Requests()[0].Header
	if header.Get("Content-Md5") == "" || header.Get("X-Amz-Checksum-Crc32") != "" || header.Get("X-Amz-Expected-Bucket-Owner") != "123456789012" {
		t.Errorf("want an MD5, no newer checksum, and the owner, in %v", header)
	}
}

func TestNamesSortByTimeAndSurviveARetry(t *testing.T) {
	server := buckettest.Start(t)
	d, noon := open(t, server, buckettest.Name), time.Date(2025, time.March, 4, 12, 0, 0, 0, time.UTC)
	first, second := batchAt(noon), batchAt(noon.Add(time.Millisecond))
	for _, batch := range []*sink.Batch{second, first, second} {
		if err := d.Write(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{
		"a b+c/2025/20250304T120000.000000Z-" + first.ID.String() + ".jsonl.gz",
		"a b+c/2025/20250304T120000.001000Z-" + second.ID.String() + ".jsonl.gz",
	}
	if got := server.Keys(); !slices.Equal(got, want) {
		t.Errorf("keys %q, want %q", got, want)
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		status     int
		code, hint string // a failure with a hint is permanent
	}{
		{503, "SlowDown", ""},
		{500, "InternalError", ""},
		{400, "RequestTimeout", ""},
		{403, "AccessDenied", "allow s3:PutObject"},
		{403, "InvalidAccessKeyId", "aws_access_key_id"},
		{403, "SignatureDoesNotMatch", "aws_secret_access_key"},
		{404, "NoSuchBucket", "create the bucket"},
		{301, "PermanentRedirect", "region to eu-west-1, not us-west-2"},
		{400, "AuthorizationHeaderMalformed", "region to eu-west-1"},
	} {
		t.Run(c.code, func(t *testing.T) {
			server := buckettest.Start(t)
			server.Refuse(http.MethodPut, c.status, c.code)
			server.Refuse(http.MethodGet, c.status, c.code)
			d := open(t, server, buckettest.Name)
			want := func(err error) {
				t.Helper()
				if err == nil || sink.IsPermanent(err) != (c.hint != "") || !strings.Contains(err.Error(), c.hint) {
					t.Errorf("got %v, permanent %t; want the hint %q", err, sink.IsPermanent(err), c.hint)
				}
			}

			want(d.Write(t.Context(), batchAt(time.Now())))
			if n := len(server.Requests()); n != 1 {
				t.Errorf("a write made %d attempts", n)
			}
			if err := d.Check(t.Context()); c.code != "AccessDenied" {
				want(err)
			} else if err != nil {
				t.Errorf("the check needs a permission: %v", err)
			}
		})
	}
}

func TestCheckStoresNothing(t *testing.T) {
	server := buckettest.Start(t)
	if err := open(t, server, buckettest.Name).Check(t.Context()); err != nil || len(server.Keys()) > 0 {
		t.Errorf("got %v, and the keys %q", err, server.Keys())
	}
	if err := open(t, server, "missing").Check(t.Context()); !sink.IsPermanent(err) {
		t.Errorf("a missing bucket gives %v", err)
	}
}

func TestObjectsAreStoredAsConfigured(t *testing.T) {
	server := buckettest.Start(t)
	access := connect.Access{KMSKeyID: "alias/lake", ACL: "bucket-owner-full-control", StorageClass: "GLACIER_IR"}
	d, err := New(server.Account.S3(access), buckettest.Name, "", config.Sink{Access: access}, logrus.New())
	if err != nil {
		t.Fatal(err)
	}
	if err := d.Write(t.Context(), batchAt(time.Now())); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"X-Amz-Server-Side-Encryption": "aws:kms", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": "alias/lake",
		"X-Amz-Acl": "bucket-owner-full-control", "X-Amz-Storage-Class": "GLACIER_IR",
	} {
		if got := server.Requests()[0].Header.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestAcceptEncodingIsSentButNotSigned(t *testing.T) {
	server := buckettest.Start(t)
	if err := open(t, server, buckettest.Name).Write(t.Context(), batchAt(time.Now())); err != nil {
		t.Fatal(err)
	}
	if header := server.Requests()[0].Header; header.Get("Accept-Encoding") != "identity" || strings.Contains(header.Get("Authorization"), "accept-encoding") {
		t.Errorf("sent %v", header)
	}
}
