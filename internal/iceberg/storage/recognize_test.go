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
	refuse := func() error { return storage.RefuseTable(t.Context(), server.Behind(nil), "orders/") }
	if err := refuse(); !storage.IsPermanent(err) {
		t.Errorf("a table gave %v", err)
	}
	server.Refuse(http.MethodGet, http.StatusForbidden, "AccessDenied")
	if err := refuse(); err != nil {
		t.Errorf("a denial gave %v", err)
	}
	server.Refuse(http.MethodGet, http.StatusServiceUnavailable, "SlowDown")
	if err := refuse(); err == nil || storage.IsPermanent(err) {
		t.Errorf("an outage gave %v", err)
	}
}
