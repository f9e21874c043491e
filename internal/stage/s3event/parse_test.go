package s3event

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func record(name, object string) string {
	return fmt.Sprintf(`{"eventVersion":"2.1","eventSource":"aws:s3","eventName":%q,"s3":{"bucket":{"name":"bucket"},"object":%s}}`, name, object)
}

func created(object string) string { return record("ObjectCreated:Put", object) }

func records(each ...string) string { return `{"Records":[` + strings.Join(each, ",") + `]}` }

func minio(name string) string {
	event := strings.Replace(record(name, `{"key":"a%2Fb","size":1}`), "aws:s3", "minio:s3", 1)
	return `{"EventName":"` + name + `","Key":"bucket/a/b","Records":[` + event + `]}`
}

func eventBridge(kind, object string) string {
	return fmt.Sprintf(`{"version":"0","id":"1","detail-type":%q,"source":"aws.s3","account":"1","time":"2026-01-01T00:00:00Z",
		"region":"us-east-1","resources":[],"detail":{"bucket":{"name":"bucket"},"object":%s}}`, kind, object)
}

func announces(keys ...string) (n Notification) {
	for _, key := range keys {
		n.Objects = append(n.Objects, Object{Bucket: "bucket", Key: key})
	}
	return n
}

var notifications = map[string]struct {
	body string
	want Notification
}{
	"form encoding":    {records(created(`{"key":"dt%3D1/a+b%2Bc%C3%A9","size":3}`)), announces("dt=1/a b+cé")},
	"not encoded":      {records(created(`{"key":"100%"}`), created(`{"key":"%ff"}`)), announces("100%", "%ff")},
	"white space":      {"\r\n { \"Records\" : [ " + created(`{ "key" : "\u0061" , "size" : 10 }`) + " ] }\n", announces("a")},
	"version":          {records(created(`{"key":"a","versionId":"v1"}`)), Notification{Objects: []Object{{Bucket: "bucket", Key: "a", version: "v1"}}}},
	"null version":     {records(created(`{"key":"a","versionId":"null"}`), created(`{"key":"b","versionId":null}`)), announces("a", "b")},
	"some are skipped": {records(created(`{"key":"d/"}`), record("ObjectCreated:Copy", `{"key":"a"}`), record("ObjectRemoved:Delete", `{"key":"b"}`)), announces("a")},
	"removal":          {records(record("ObjectRemoved:Delete", `{"key":"a"}`)), Notification{Skipped: otherEvent}},
	"folder":           {records(created(`{"key":"a%2F","size":0}`)), Notification{Skipped: folder}},
	"empty":            {records(created(`{"key":"a.gz","size":0}`)), Notification{Skipped: emptyObject}},
	"MinIO":            {minio("s3:ObjectCreated:Put"), announces("a/b")},
	"MinIO tagging":    {minio("s3:ObjectCreated:PutTagging"), Notification{Skipped: otherEvent}},
	"CloudTrail":       {`{"s3Bucket":"bucket","s3ObjectKey":["a+b","c%20"]}`, announces("a+b", "c%20")},
	"test":             {`{"Service":"Amazon S3","Event":"s3:TestEvent","Time":"t","Bucket":"b","RequestId":"r","HostId":"h"}`, Notification{Skipped: testEvent}},
	"EventBridge": {
		eventBridge("Object Created", `{"key":"a+b","size":1,"etag":"e","version-id":"v"}`),
		Notification{Objects: []Object{{Bucket: "bucket", Key: "a b", literalKey: "a+b", etag: "e", version: "v"}}},
	},
	"Security Lake": {
		`{"source":"aws.s3","account":"1","detail":{"bucket":{"name":"bucket"},"object":{"key":"a","size":5},"request-id":"r","requester":"securitylake.amazonaws.com"}}`,
		announces("a"),
	},
	"EventBridge removal": {eventBridge("Object Deleted", `{"key":"a"}`), Notification{Skipped: otherEvent}},
	"EventBridge folder":  {eventBridge("Object Created", `{"key":"a/","size":0}`), Notification{Skipped: folder}},
}

func TestParseReadsEveryForm(t *testing.T) {
	for name, test := range notifications {
		if got, ok := Parse([]byte(test.body)); !ok || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %+v, %t, want %+v", name, got, ok, test.want)
		}
	}
}

func TestParseLeavesOtherBodiesAlone(t *testing.T) {
	removal := record("ObjectRemoved:Delete", `{"key":"a"}`)
	for _, body := range []string{
		``, `text`, `{}`, `[]`, `null`, `{"Records":[]}`, `{"Records":null}`, `{"Records":[1,null,{"id":1}]}`, `{"Key":"a"}`,
		`{"Records":[{"eventSource":"s3.amazonaws.com","eventName":"PutObject"}]}`,
		`{"records":[` + removal + `]}`,
		`{"Records":[` + removal + `],"order":1}`,
		`{"Records":[{"id":1}],"Records":[` + removal + `]}`,
		records(removal) + `{"order":1}`,
		`{"s3Bucket":"b","s3ObjectKey":"a"}`, `{"s3Bucket":"b","s3ObjectKey":[]}`, `{"s3ObjectKey":["a"]}`,
		`{"s3Bucket":"b","s3ObjectKey":["a"],"order":1}`,
		`{"Service":"Amazon S3","Event":"s3:TestEvent","order":1}`, `{"Service":"billing","Event":"s3:TestEvent"}`,
		`{"source":"aws.s3"}`, `{"source":"shop","detail-type":"Object Created"}`,
		`{"source":"aws.s3","detail":{"bucket":{"name":"b"},"object":{"key":"a"},"reason":"DeleteObject"}}`,
		eventBridge("AWS API Call via CloudTrail", `{}`),
		`{"Records":` + strings.Repeat("[", 1<<19) + strings.Repeat("]", 1<<19) + `}`,
	} {
		if got, ok := Parse([]byte(body)); ok {
			t.Errorf("%.200s gave %+v", body, got)
		}
	}
}

func TestUnusableRecordsAreRejectedAndNeverSkipped(t *testing.T) {
	removal := record("ObjectRemoved:Delete", `{"key":"a"}`)
	for _, body := range []string{
		records(removal, `{"order":1}`), records(`7`, removal), records(`{"eventSource":"aws:s3"}`),
		records(created(`{"size":0}`)), records(created(`{"key":7}`)), records(created(`null`)), records(created("{\"key\":\"\xff\"}")),
		records(`{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{"object":{"key":"a/","size":0}}}`),
		records(created(`{"key":"."}`)), records(created(`{"key":"a/../../b"}`)), records(created(`{"key":"a%00"}`)),
		records(created(`{"key":"` + strings.Repeat("a", 1025) + `"}`)),
		eventBridge("Object Created", `{}`), `{"s3Bucket":"b","s3ObjectKey":[null]}`,
	} {
		n, ok := Parse([]byte(body))
		if !ok || len(n.Objects) != 1 {
			t.Fatalf("%.200s gave %+v, %t", body, n, ok)
		}
		_, err := Open(t.Context(), nil, n.Objects[0], nil) // without a bucket, any request would panic
		if _, rejected := errors.AsType[*ObjectError](err); !rejected {
			t.Errorf("%.200s gave %v", body, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range notifications {
		f.Add([]byte(test.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		n, ok := Parse(body)
		if ok && (!json.Valid(body) || (len(n.Objects) == 0) == (n.Skipped == "")) || !ok && !reflect.DeepEqual(n, Notification{}) {
			t.Fatalf("got %+v, %t", n, ok)
		}
		for _, o := range n.Objects {
			if o.defect == "" && (o.Bucket == "" || o.Key == "" || strings.HasSuffix(o.Key, "/")) {
				t.Fatalf("%+v would be requested", o)
			}
		}
	})
}
