// Package s3event recognises S3 event notifications, and reads the objects that they announce.
package s3event

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"source-sqs/internal/jsonwalk"
)

// The values of Notification.Skipped.
const (
	testEvent   = "test_event"
	otherEvent  = "other_event"
	folder      = "folder"
	emptyObject = "empty_object"
)

// objectCreated is the detail-type with which EventBridge announces an object.
const objectCreated = "Object Created"

// An Object is one that a notification announces.
type Object struct {
	Bucket string
	Key    string // decoded

	version    string
	etag       string // without quotes
	literalKey string // the key as written, if it differs from Key and may not have been encoded
	defect     string // why the record names no object
}

// Err returns an *ObjectError if the record names no object, and otherwise nil.
func (o Object) Err() error {
	if o.defect != "" {
		return &ObjectError{reason: o.defect}
	}
	return nil
}

// A Notification has either Objects, or the reason why it has none.
type Notification struct {
	Objects []Object
	Skipped string // "test_event", "other_event", "folder" or "empty_object"
}

// Parse reads a notification from S3, MinIO, EventBridge, Security Lake or CloudTrail. It reports false for any other
// body, including one that has fields of its own beside a notification's, which would otherwise be lost.
// A record that cannot be understood gives an Object that Open rejects.
func Parse(body []byte) (n Notification, ok bool) {
	if !jsonwalk.StartsObject(body) || !json.Valid(body) {
		return n, false
	}
	switch event := value(body); {
	case event.hasOnly("Records", "EventName", "Key"): // MinIO adds the last two
		ok = n.addRecords(event.get("Records").elements())
	case event.hasOnly("s3Bucket", "s3ObjectKey"):
		ok = n.addCloudTrail(event)
	case event.hasOnly("Service", "Event", "Time", "Bucket", "RequestId", "HostId"):
		n.Skipped = testEvent
		ok = event.get("Service").text() == "Amazon S3" && event.get("Event").text() == "s3:TestEvent"
	case event.hasOnly("version", "id", "detail-type", "source", "account", "time", "region", "resources", "detail", "replay-name"):
		ok = n.addEventBridge(event)
	}
	if !ok {
		return Notification{}, false
	}
	if len(n.Objects) > 0 {
		n.Skipped = ""
	}
	return n, true
}

// addRecords reports whether any record is an S3 event.
func (n *Notification) addRecords(records []value) (recognised bool) {
	for _, record := range records {
		source, name := record.get("eventSource").text(), record.get("eventName").text()
		if source != "aws:s3" && source != "minio:s3" {
			n.Objects = append(n.Objects, Object{defect: "the notification has a record that is not an S3 event"})
			continue
		}
		recognised = true
		switch {
		case name == "":
			n.Objects = append(n.Objects, Object{defect: "the notification has a record without an eventName"})
		case createsObject(name):
			object := record.get("s3").get("object")
			n.add(Object{
				Bucket:  record.get("s3").get("bucket").get("name").text(),
				Key:     decodeKey(object.get("key").text()),
				version: object.get("versionId").text(),
				etag:    object.get("eTag").text(),
			}, object.get("size"))
		default:
			n.skip(otherEvent)
		}
	}
	return recognised
}

func createsObject(eventName string) bool {
	action, created := strings.CutPrefix(strings.TrimPrefix(eventName, "s3:"), "ObjectCreated:")
	// MinIO also reports these changes to an existing object as ObjectCreated.
	return created && !slices.Contains([]string{"PutTagging", "DeleteTagging", "PutRetention", "PutLegalHold"}, action)
}

func (n *Notification) addCloudTrail(event value) (recognised bool) {
	keys := event.get("s3ObjectKey").elements()
	for _, key := range keys {
		n.add(Object{Bucket: event.get("s3Bucket").text(), Key: key.text()}, nil)
	}
	return len(keys) > 0 && event.get("s3Bucket") != nil
}

func (n *Notification) addEventBridge(event value) (recognised bool) {
	kind := event.get("detail-type").text()
	if event.get("detail-type") == nil && isFromSecurityLake(event.get("detail")) {
		kind = objectCreated
	}
	// CloudTrail's records of calls to S3 have the same source, but are data and not notifications.
	if event.get("source").text() != "aws.s3" || kind == "" || strings.HasSuffix(kind, "via CloudTrail") {
		return false
	}
	if kind != objectCreated {
		n.skip(otherEvent)
		return true
	}
	object := event.get("detail").get("object")
	written := object.get("key").text()
	o := Object{
		Bucket:  event.get("detail").get("bucket").get("name").text(),
		Key:     decodeKey(written),
		version: object.get("version-id").text(),
		etag:    object.get("etag").text(),
	}
	if o.Key != written {
		o.literalKey = written
	}
	n.add(o, object.get("size"))
	return true
}

// isFromSecurityLake tells its detail from that of an event which has lost its detail-type, and may be a removal.
func isFromSecurityLake(detail value) bool {
	return detail.get("object") != nil &&
		(detail.get("requester").text() == "securitylake.amazonaws.com" || detail.hasOnly("bucket", "object", "request-id", "requester"))
}

func (n *Notification) add(o Object, size value) {
	o.etag = strings.Trim(o.etag, `"`)
	if o.version == "null" { // the bucket is not versioned, and asking for a version needs another permission
		o.version = ""
	}
	switch {
	case o.Bucket == "" || o.Key == "":
		o.defect = "the notification has a record without a bucket name or an object key"
		n.Objects = append(n.Objects, o)
	case strings.HasSuffix(o.Key, "/"):
		n.skip(folder)
	case string(size) == "0":
		n.skip(emptyObject)
	default:
		n.Objects = append(n.Objects, o)
	}
}

func (n *Notification) skip(reason string) { n.Skipped = cmp.Or(n.Skipped, reason) }

// decodeKey undoes form encoding. A key that cannot be the result of it is returned unchanged.
func decodeKey(written string) string {
	if key, err := url.QueryUnescape(written); err == nil && utf8.ValidString(key) {
		return key
	}
	return written
}
