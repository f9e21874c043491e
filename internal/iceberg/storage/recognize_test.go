package storage_test

import (
	"net/http"
	"testing"

	"source-sqs/internal/iceberg/storage"
	"source-sqs/tests/buckettest"
)

func TestADeniedListingShowsNoTableAndAnOutageIsTriedAgain(t *testing.T) {
	server := buckettest.Start(t)
	server.Put("orders/metadata/v1.metadata.json", "{}")
	find := func() (string, error) { return storage.TableAround(t.Context(), server.Behind(nil), "orders/a/b/", -1) }
	if url, err := find(); url != "s3://"+buckettest.Name+"/orders" || err != nil {
		t.Errorf("a table gave %q, %v", url, err)
	}
	server.Refuse(http.MethodGet, http.StatusForbidden, "AccessDenied")
	if url, err := find(); url != "" || err != nil {
		t.Errorf("a denial gave %q, %v", url, err)
	}
	server.Refuse(http.MethodGet, http.StatusServiceUnavailable, "SlowDown")
	if _, err := find(); err == nil || storage.IsPermanent(err) {
		t.Errorf("an outage gave %v", err)
	}
}
