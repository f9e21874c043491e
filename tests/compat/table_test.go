package compat_test

import (
	"fmt"
	"slices"
	"testing"

	"source-sqs/tests/harness"
)

func TestAReleasedTableTakesVersionsAndDeletes(t *testing.T) {
	if recording() {
		t.Skip("the first release has no PostgreSQL sink")
	}
	t.Parallel()
	p, q := harness.NewPostgres(t), harness.Embedded(t).CreateQueue("orders")
	p.Exec(readFile(t, fixture("table.sql")))
	s := harness.Store{Options: fmt.Sprintf(`"url":%q,"columns":{"total":"decimal(12,2)"}`, p.URL.String())}
	capture := func(flags ...string) {
		s.Capture(q, "", append(flags, "--key", ".id", "--time", ".at", "--drain")...).Run(t).WantStatus(0)
	}

	// The stored rows are of March. Without a version only a later time replaces one, and any version does.
	q.SendNumbered(`"id":1,"total":10,"at":"2026-02-01T00:00:00Z"`, `"id":2,"total":20,"at":"2026-04-01T00:00:00Z"`)
	capture()
	q.SendNumbered(`"id":3,"total":30,"at":"2026-02-01T00:00:00Z"`, `"id":4,"gone":true,"total":"none","at":"2026-02-01T00:00:00Z"`)
	capture("--version", ".n", "--delete-when", ".gone")

	got, want := p.Strings("SELECT _id || '=' || total FROM orders ORDER BY _id"), []string{"1=1.50", "2=20.00", "3=30.00"}
	if !slices.Equal(got, want) {
		t.Errorf("the table has %q, want %q", got, want)
	}
}
