package postgres_test

import (
	"fmt"
	"testing"

	"source-sqs/internal/sink"
	"source-sqs/spec"
	"source-sqs/tests/harness"
)

const (
	unkeyedOrders = "CREATE TABLE orders (_id text, _queue text, _time timestamptz, _document jsonb"
	byTime        = ") PARTITION BY RANGE (_time); CREATE TABLE rest PARTITION OF orders DEFAULT"
)

func TestATablePartitionedByTimeTakesRowsWithoutKeys(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(unkeyedOrders + ", PRIMARY KEY (_id, _time)" + byTime)
	d := openFor(p, "orders", spec.Binding{})
	harness.Must(t, d.Check(t.Context()))
	harness.Must(t, write(t, d, record("1", "{}")))
	harness.Must(t, write(t, d, record("1", "{}"), record("2", "{}")))
	for _, err := range []error{openFor(p, "orders", spec.Binding{Key: ".id"}).Check(t.Context()), write(t, d, change{}.record("a", 1, false))} {
		harness.WantText(t, fmt.Sprint(err), `is partitioned by "_time"`, "remove key")
	}
	wantRows(p, "SELECT _id FROM orders ORDER BY 1", "orders/1", "orders/2")
}

func TestASuggestedChangeCanBeRun(t *testing.T) {
	for name, c := range map[string]struct{ table, key string }{
		"partitioned by time": {unkeyedOrders + byTime, ""},
		"partitioned by ID and time": {unkeyedOrders + `) PARTITION BY LIST (_id);
			CREATE TABLE other PARTITION OF orders DEFAULT PARTITION BY RANGE (_time); CREATE TABLE rest PARTITION OF other DEFAULT`, ""},
		"unique only with time": {unkeyedOrders + ", PRIMARY KEY (_time, _id))", ".id"},
		"another primary key":   {unkeyedOrders + ", a int, b int, PRIMARY KEY (a, b))", ".id"},
		"types with no cast":    {"CREATE TABLE orders (_id text PRIMARY KEY, _queue text, _time bigint DEFAULT 0, _document bytea)", ""},
		"a deferred key":        {unkeyedOrders + ", UNIQUE (_id) DEFERRABLE INITIALLY DEFERRED)", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := harness.NewPostgres(t)
			p.Exec(c.table)
			d := openFor(p, "orders", spec.Binding{Key: c.key})
			runFix(p, d, "ALTER TABLE")
			harness.Must(t, d.Check(t.Context()))
			for range 2 {
				harness.Must(t, write(t, d, record("1", "{}")))
			}
			wantRows(p, "SELECT _id FROM orders", "orders/1")
		})
	}
}

func TestATableThatCannotBeAlteredToFitIsRefused(t *testing.T) {
	for table, want := range map[string]string{
		unkeyedOrders + ") PARTITION BY LIST (_queue)":            "its partitions keep",
		unkeyedOrders + ") PARTITION BY LIST (lower(_id))":        "its partitions keep",
		"CREATE TABLE orders (_id text, _time timestamp" + byTime: "create the table again",
		"CREATE VIEW orders AS SELECT 'a' AS _id":                 "not a table",
	} {
		p := harness.NewPostgres(t)
		p.Exec(table)
		err := openFor(p, "orders", spec.Binding{}).Check(t.Context())
		if harness.WantText(t, fmt.Sprint(err), want); !sink.IsPermanent(err) {
			t.Errorf("%s gives %v", table, err)
		}
	}
}
