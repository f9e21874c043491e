package postgres_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/postgres"
	"source-sqs/spec"
	"source-sqs/tests/harness"
)

// openFor opens a table for one binding.
func openFor(p *harness.Postgres, table string, b spec.Binding) sink.Destination {
	u, err := postgres.ParseURL(p.URL.String() + "&table=" + table)
	harness.Must(p.T, err)
	d, err := postgres.New(p.T.Context(), u, config.Sink{}, []spec.Binding{b})
	harness.Must(p.T, err)
	p.T.Cleanup(func() { harness.Must(p.T, d.Close()) })
	return d
}

func withDeletes() spec.Binding { return spec.Binding{Key: ".id", DeleteWhen: ".gone"} }

// A change is a document whose field n is its rank among those of its key.
type change struct {
	version string
	time    int64
	message string
}

func (c change) record(key string, n int, deleted bool) *sink.Record {
	meta := fmt.Sprintf(`"messageId":%q,"time":"set","attributes":{"a":"secret"}`, c.message)
	if c.version != "" {
		meta += fmt.Sprintf(`,"version":%q`, c.version)
	}
	r := record("", fmt.Sprintf(`{"n":%d,"_meta":{%s}}`, n, meta))
	r.MessageID, r.UserKey, r.Time, r.Version, r.Deleted = c.message, key, time.Unix(c.time, 0), c.version, deleted
	return r
}

func changesInOrder() []change {
	return []change{
		{"", 8, "z"},
		{"", 9, "a"},
		{"", 9, "b"},
		{"-10", 7, "a"},
		{"-9.5", 6, "a"},
		{"0", 5, "a"},
		{"0.25", 4, "a"},
		{"0.3", 3, "a"},
		{"9", 1, "z"},
		{"9", 2, "a"},
		{"9", 2, "b"},
		{strings.Repeat("9", 25), 2, "a"},
		{"1" + strings.Repeat("0", 25), 1, "a"},
	}
}

func TestTheLaterOfTwoChangesWinsInAnyOrder(t *testing.T) {
	p, changes := harness.NewPostgres(t), changesInOrder()
	d := openFor(p, "orders", withDeletes())
	var first, second []*sink.Record
	var want []string
	for a := range changes {
		for b := range changes {
			for deletes := range 4 {
				aDeletes, bDeletes := deletes&1 != 0, deletes&2 != 0
				if a == b && aDeletes != bDeletes {
					continue
				}
				apart, together := fmt.Sprint("apart ", a, b, deletes), fmt.Sprint("together ", a, b, deletes)
				first = append(first, changes[a].record(apart, a, aDeletes), changes[a].record(together, a, aDeletes), changes[b].record(together, b, bDeletes))
				second = append(second, changes[b].record(apart, b, bDeletes))
				if a >= b && !aDeletes || b >= a && !bDeletes {
					want = append(want, fmt.Sprint(apart, "=", max(a, b)), fmt.Sprint(together, "=", max(a, b)))
				}
			}
		}
	}
	slices.Sort(want)
	for _, batch := range [][]*sink.Record{first, second, first} {
		harness.Must(t, write(t, d, batch...))
	}
	wantRows(p, `SELECT (_id || '=' || (_document->>'n')) COLLATE "C" FROM orders ORDER BY 1`, want...)
	wantRows(p, `SELECT _id FROM orders$deletes WHERE _meta::text LIKE '%secret%'`)
}

func TestReplicasAgreeOnShuffledChanges(t *testing.T) {
	p, random := harness.NewPostgres(t), rand.New(rand.NewPCG(1, 2))
	var replicas errgroup.Group
	var want []string
	batches := make([][4][]*sink.Record, 30) // the replicas of a round have the same few keys
	for round := range batches {
		for k := range 20 {
			key := fmt.Sprintf("%02d %02d", round, k)
			for replica, n := range random.Perm(4) {
				deleted := replica < 2 && random.IntN(2) == 0 // the other replicas know of no deletes
				batches[round][replica] = append(batches[round][replica], change{version: fmt.Sprint(n)}.record(key, n, deleted))
				if n == 3 && !deleted {
					want = append(want, key+"=3")
				}
			}
		}
	}
	var destinations [4]sink.Destination
	for i := range destinations {
		destinations[i] = openFor(p, "orders", spec.Binding{})
	}
	for _, round := range batches {
		for i, batch := range round {
			replicas.Go(func() error { return write(t, destinations[i], batch...) })
		}
		harness.Must(t, replicas.Wait())
	}
	wantRows(p, `SELECT (_id || '=' || (_document->>'n')) COLLATE "C" FROM orders ORDER BY 1`, want...)
}

func TestAnotherProgramsRowHasNoVersion(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + `); INSERT INTO orders VALUES ('a', NULL, NULL, NULL), ('b', NULL, now(), '{"_meta":{"version":"v2"}}'),
		('c', NULL, now(), '[]'), ('d', NULL, now(), jsonb_build_object('_meta', jsonb_build_object('version', repeat('9', 200000))))`)
	c := change{version: "-1", time: 1}
	harness.Must(t, write(t, openFor(p, "orders", withDeletes()), c.record("a", 1, false), c.record("b", 1, false), c.record("c", 1, true), c.record("d", 1, false)))
	wantRows(p, "SELECT _id || coalesce(_document->>'n', '') FROM orders ORDER BY 1", "a1", "b1", "d1")
}

func TestAVersionThatCannotBeComparedIsRejected(t *testing.T) {
	p := harness.NewPostgres(t)
	d, longest := openFor(p, "orders", spec.Binding{}), strings.Repeat("9", 16383)
	for n, version := range []string{longest, "1"} {
		harness.Must(t, write(t, d, change{version: version}.record("a", n, false)))
	}
	rejection, ok := errors.AsType[*reject.Error](write(t, d, change{version: longest + "9"}.record("a", 2, false)))
	if !ok {
		t.Fatal("the version is not rejected")
	}
	harness.WantText(t, rejection.Reason, "16383")
	wantRows(p, "SELECT _document->>'n' FROM orders", "0")
}

func TestEachTableGetsItsOwnCompanionAtItsFirstDelete(t *testing.T) {
	p := harness.NewPostgres(t)
	const companions = `SELECT count(*)::text FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE '%$deletes'`
	for i := range 2 {
		d := openFor(p, url.PathEscape(strings.Repeat("é", 31))+fmt.Sprint(i), withDeletes())
		harness.Must(t, write(t, d, change{version: "1"}.record("a", 1, false)))
		harness.Must(t, d.Check(t.Context()))
		wantRows(p, companions, fmt.Sprint(i))
		harness.Must(t, write(t, d, change{version: "2"}.record("a", 2, true)))
		wantRows(p, companions, fmt.Sprint(i+1))
	}
}

func TestExpiredDeletesArePrunedInSteps(t *testing.T) {
	p := harness.NewPostgres(t)
	d := openFor(p, "orders", withDeletes())
	harness.Must(t, write(t, d, change{version: "2"}.record("recent", 2, true)))
	p.Exec(`UPDATE orders$deletes SET _deleted_at = now() - interval '29 days 23 hours';
		INSERT INTO orders$deletes SELECT n, now(), '{}', now() - interval '30 days 1 hour' FROM generate_series(1, 1500) AS n`)
	for _, left := range []string{"501", "1"} {
		harness.Must(t, write(t, d, change{version: "1"}.record("recent", 1, false)))
		wantRows(p, "SELECT count(*)::text FROM orders$deletes", left)
	}
	wantRows(p, "SELECT _id FROM orders")
}

func TestCheckGivesTheStatementsThatAllowDeletes(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + fmt.Sprintf("); CREATE USER %[1]s PASSWORD 'secret'; GRANT USAGE ON SCHEMA %[1]s TO %[1]s; GRANT SELECT, INSERT, UPDATE ON orders TO %[1]s", p.Schema))
	t.Cleanup(func() { p.Exec("DROP OWNED BY " + p.Schema + "; DROP USER " + p.Schema) })
	p.URL.User = url.UserPassword(p.Schema, "secret")
	deletes, keys := openFor(p, "orders", withDeletes()), openFor(p, "orders", spec.Binding{Key: ".id"})
	harness.Must(t, keys.Check(t.Context()))
	runFix(p, deletes, "GRANT DELETE")
	runFix(p, deletes, "CREATE TABLE")
	runFix(p, keys, "GRANT SELECT ON")
	runFix(p, deletes, "GRANT SELECT, INSERT")
	harness.Must(t, deletes.Check(t.Context()))
	harness.Must(t, write(t, deletes, change{version: "1"}.record("a", 1, false), change{version: "1"}.record("b", 1, true)))

	p.Exec("ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY reads ON orders FOR SELECT USING (true)")
	harness.WantText(t, fmt.Sprint(write(t, openFor(p, "orders", withDeletes()), change{version: "2"}.record("a", 2, true))), "policy FOR DELETE")
}

// runFix runs the statement that ends the error of a check.
func runFix(p *harness.Postgres, d sink.Destination, start string) {
	p.T.Helper()
	err := d.Check(p.T.Context())
	_, rest, found := strings.Cut(fmt.Sprint(err), "run "+start)
	if !found || !sink.IsPermanent(err) {
		p.T.Fatalf("the check gives %v, want %s", err, start)
	}
	p.Exec(start + rest)
}
