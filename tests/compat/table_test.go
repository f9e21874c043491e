package compat_test

import (
	"fmt"
	"slices"
	"testing"

	"source-sqs/tests/harness"
)

func TestAReleasedTableOfEveryTypeKeepsItsRowsAndTakesMore(t *testing.T) {
	t.Parallel()
	p, q := harness.NewPostgres(t), harness.Embedded(t).CreateQueue("orders")
	p.Exec(readFile(t, fixture(release, "tables", "types.sql")))
	const whole, typed = "SELECT orders::text FROM orders", "SELECT DISTINCT (name, count, weight, total, paid, at, address)::text FROM orders"
	rows, values := p.Strings(whole), p.Strings(typed)

	// The stored row is of the same body.
	q.SendNumbered(`"name":"é","count":3,"weight":0.1,"total":24.50,"paid":true,"at":"2026-03-01T10:00:00.5+02:00","address":{"country":"NO"}`)
	const columns = `{"name":"string","count":"integer","weight":"double","total":"decimal(12,2)","paid":"boolean","at":"timestamp","address":"json"}`
	harness.Store{Options: fmt.Sprintf(`"url":%q,"columns":%s`, p.URL.String(), columns)}.Capture(q, "", "--drain").Run(t).WantStatus(0)

	wantSameLines(t, "the typed columns", p.Strings(typed), values)
	if got := p.Strings(whole); len(got) != 2 || !slices.Contains(got, rows[0]) {
		t.Errorf("the table has %q, want %q and one more", got, rows)
	}
}

func TestAReleasedTableTakesVersionsAndDeletes(t *testing.T) {
	if recording() {
		t.Skip("the release has no versions or deletes")
	}
	t.Parallel()
	p, q := harness.NewPostgres(t), harness.Embedded(t).CreateQueue("orders")
	p.Exec(readFile(t, fixture(release, "tables", "keyed.sql")))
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
