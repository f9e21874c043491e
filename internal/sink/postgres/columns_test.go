package postgres_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/tests/harness"
)

const ownColumns = `SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
WHERE attrelid = 'orders'::regclass AND attnum > 0 AND NOT attisdropped AND attname NOT IN ('_id', '_queue', '_time') ORDER BY attname`

func inferring(p *harness.Postgres, keepDocument bool) sink.Destination {
	return openWith(p, "&table=orders", config.Sink{InferColumns: new(true), KeepDocument: &keepDocument})
}

// versionOf returns a change to the key "k".
func versionOf(version int, members string) *sink.Record {
	r := record("", fmt.Sprintf(`{%s,"_meta":{"version":"%d","attributes":{"a":"b"}}}`, members, version))
	r.UserKey, r.Version = "k", fmt.Sprint(version)
	return r
}

func storeAll(t *testing.T, d sink.Destination, records ...*sink.Record) {
	t.Helper()
	harness.Must(t, write(t, d, records...))
	for _, r := range records {
		harness.Must(t, r.Failure())
	}
}

func wantRejection(t *testing.T, err error, words ...string) {
	t.Helper()
	rejection, ok := errors.AsType[*reject.Error](err)
	if !ok || strings.Contains(rejection.Reason, "secret") {
		t.Fatalf("the failure is %#v", err)
	}
	harness.WantText(t, rejection.Reason, words...)
}

func TestDatesAndListsAreStoredByCopyAndByUpsert(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec("SET timezone = 'UTC'")
	for i, c := range []struct{ field, value, stored string }{
		{"date", `"1969-12-31"`, "1969-12-31"},
		{"list<string>", `["a\"\\,{}","NULL",null,""]`, `{"a\"\\,{}","NULL",NULL,""}`},
		{"list<string>", `[]`, `{}`},
		{"list<integer>", `[-1,9007199254740993]`, `{-1,9007199254740993}`},
		{"list<double>", `[0.1,1e300]`, `{0.1,1e+300}`},
		{"list<decimal(5,2)>", `[-12.5,0]`, `{-12.50,0.00}`},
		{"list<boolean>", `[true,false]`, `{t,f}`},
		{"list<date>", `["0001-01-01","2027-01-31"]`, `{0001-01-01,2027-01-31}`},
		{"list<timestamp>", `["2027-01-31T10:00:00.000001+01:00"]`, `{"2027-01-31 09:00:00.000001+00"}`},
		{"list<json>", `[{"a":[1]},[2]]`, `{"{\"a\": [1]}",[2]}`},
	} {
		table := fmt.Sprint("t", i)
		d := open(p, "&table="+table, specs{"v": {Type: c.field}})
		for range 2 {
			storeAll(t, d, record("1", `{"v":`+c.value+`}`), record("2", `{}`))
			wantRows(p, "SELECT coalesce(v::text, 'null') FROM "+table+" ORDER BY _id", c.stored, "null")
		}
	}
}

func TestARowThatDoesNotFitIsRejectedAlone(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + ", n smallint, code varchar(3), ref uuid)")
	d := open(p, "", specs{"n": {Type: "integer"}, "code": {Type: "string"}, "ref": {Type: "string"}})
	var bad []*sink.Record
	for i, member := range []string{`"a":"\u0000"`, `"n":70000`, `"n":"secret"`, `"code":"secret"`, `"ref":"secret"`} {
		bad = append(bad, record(fmt.Sprint(i), "{"+member+"}"))
	}
	bad = append(bad, versionOf(2, `"ref":"secret"`))
	harness.Must(t, write(t, d, append(bad, record("good", `{"n":1,"a":"\\u0000"}`), versionOf(1, `"n":2`))...))
	for _, r := range bad {
		wantRejection(t, r.Failure(), "column")
	}
	wantRows(p, "SELECT n::text FROM orders ORDER BY n", "1", "2")
}

func TestNoRowOvertakesARejectedOneOfItsGroup(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + ", ref uuid)")
	first, second := record("1", `{"ref":"secret"}`), record("2", `{}`)
	first.Group, second.Group = "g", "g"
	wantRejection(t, write(t, open(p, "", specs{"ref": {Type: "string"}}), first, second), `"ref" is uuid`)
	wantRows(p, "SELECT _id FROM orders")
}

func TestFieldsBecomeColumns(t *testing.T) {
	p := harness.NewPostgres(t)
	d := inferring(p, true)
	storeAll(t, d, record("1", `{"orderId":1,"later":null,"day":"2027-01-31","sizes":[1.50,1e3]}`))
	for range 2 {
		storeAll(t, d, record("2", `{"orderId":-0.000010,"later":true,"address":{"a":1},"sizes":[1.50,1e3]}`))
		wantRows(p, "SELECT concat_ws('|', order_id, later, day, sizes, address) FROM orders ORDER BY _id", "1|2027-01-31|{1.50,1000}", `-0.000010|t|{1.50,1000}|{"a": 1}`)
	}
	wantRows(p, ownColumns, "_document jsonb", "address jsonb", "day date", "later boolean", "order_id numeric", "sizes numeric[]")
}

func TestTheSuggestedColumnLeavesTheInferredOneFilled(t *testing.T) {
	p := harness.NewPostgres(t)
	d := inferring(p, true)
	storeAll(t, d, versionOf(1, `"n":1`))
	wantRejection(t, refusal(t, d, versionOf(2, `"n":"secret"`)), "with a transform", "n_text: {type: string, from: '.n'}")
	d = openWith(p, "", config.Sink{InferColumns: new(true), Columns: specs{"n_text": {Type: "string", From: ".n"}}})
	harness.Must(t, d.Check(t.Context()))
	storeAll(t, d, versionOf(2, `"n":"two"`))
	wantRows(p, "SELECT concat(n, '|', n_text) FROM orders", "|two")
	storeAll(t, d, versionOf(3, `"n":3`))
	wantRows(p, "SELECT concat(n, '|', n_text) FROM orders", "3|3")
}

func TestEachFieldKeepsItsOwnColumnAmongReplicas(t *testing.T) {
	p := harness.NewPostgres(t)
	long := strings.Repeat("é", 40)
	keys := []string{`a\"; --`, `a'\\`, `a\u0000`, `a\n`, "a", "A", "", "xmin", "_id", "_Meta", "_document", long + "1", long + "2", "%s $1"}
	for round := range 2 { // the second is after a restart
		var replicas errgroup.Group
		for i, key := range keys {
			d := inferring(p, false)
			replicas.Go(func() error {
				return errors.Join(refusal(t, d, record(fmt.Sprint(round, i), fmt.Sprintf(`{"%s":%d}`, key, i))), d.Close())
			})
		}
		harness.Must(t, replicas.Wait())
	}
	wantRows(p, `SELECT count(*)::text FROM (SELECT FROM orders, jsonb_each(to_jsonb(orders)) WHERE jsonb_typeof(value) = 'number'
		GROUP BY key HAVING count(*) = 2 AND count(DISTINCT value) = 1) AS columns`, fmt.Sprint(len(keys)))
}

func TestAnUpsertEmptiesAColumnThatAnotherReplicaAdded(t *testing.T) {
	p := harness.NewPostgres(t)
	first, second := inferring(p, true), inferring(p, true)
	storeAll(t, first, versionOf(1, `"a":1`))
	storeAll(t, second, versionOf(2, `"a":2,"b":2`))
	storeAll(t, first, versionOf(3, `"a":3`))
	wantRows(p, "SELECT concat(a, '|', b) FROM orders", "3|")
}

func TestExistingColumnsAreAdopted(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + `, id serial, order_id int NOT NULL, twice int GENERATED ALWAYS AS (2 * order_id) STORED, total numeric(5,1));
		COMMENT ON COLUMN orders.order_id IS 'The shop''s \ number'`)
	d := inferring(p, true)
	storeAll(t, d, record("1", `{"id":7,"orderId":3,"twice":1,"total":1.5}`))
	wantRejection(t, refusal(t, d, record("2", `{"orderId":3,"total":1.55}`)), "would round")
	wantRows(p, "SELECT concat_ws('|', id, order_id, twice, total) FROM orders", "1|3|6|1.5")
	wantRows(p, "SELECT col_description('orders'::regclass, 6)", "The shop's \\ number\nsource-sqs field: \"orderId\"")
}

func TestAFieldPastTheLimitIsNeverLost(t *testing.T) {
	var members []string
	for i := range 500 {
		members = append(members, fmt.Sprintf(`"f%d":true`, i))
	}
	for _, keepDocument := range []bool{true, false} {
		p := harness.NewPostgres(t)
		d := inferring(p, keepDocument)
		storeAll(t, d, record("1", "{"+strings.Join(members, ",")+"}"))
		if err := refusal(t, d, record("2", `{"more":1}`)); keepDocument {
			wantRows(p, "SELECT _document->>'more' FROM orders WHERE _id = 'orders/2' AND NOT to_jsonb(orders) ? 'more'", "1")
		} else {
			wantRejection(t, err, "limit of 500 columns")
		}
	}
}

func TestAddingAColumnGivesWayToALongReader(t *testing.T) {
	p := harness.NewPostgres(t)
	d := inferring(p, true)
	storeAll(t, d, record("1", `{}`))
	p.Exec("BEGIN; SELECT FROM orders")
	if err := write(t, d, record("2", `{"n":1}`)); sink.RetryDelay(err) == 0 || sink.IsPermanent(err) {
		t.Errorf("the write gives %v", err)
	}
	p.Exec("COMMIT")
	storeAll(t, d, record("2", `{"n":1}`))
	wantRows(p, "SELECT sum(n)::text FROM orders", "1")
}

func TestOnlyTheOwnerMayInferColumns(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + ")")
	err := openWith(p, "&role=pg_read_all_data", config.Sink{InferColumns: new(true)}).Check(t.Context())
	if !sink.IsPermanent(err) {
		t.Fatalf("the check gives %v", err)
	}
	harness.WantText(t, err.Error(), `OWNER TO "pg_read_all_data"`)
}

func TestChangesAreOrderedWithoutTheDocument(t *testing.T) {
	p := harness.NewPostgres(t)
	d := inferring(p, false)
	storeAll(t, d, versionOf(10, `"n":10`))
	storeAll(t, d, versionOf(9, `"n":9`))
	wantRows(p, ownColumns, "_meta jsonb", "n numeric")
	wantRows(p, "SELECT n || ' ' || _meta FROM orders", `10 {"version": "10"}`)
	for i, left := range []string{"1", "0"} {
		remove := versionOf(9+2*i, `"other":1`)
		remove.Deleted = true
		storeAll(t, d, remove)
		wantRows(p, "SELECT count(*)::text FROM orders", left)
	}
}

func TestRowsThatHaveADocumentStayInOrderWithoutIt(t *testing.T) {
	p := harness.NewPostgres(t)
	storeAll(t, inferring(p, true), versionOf(2, `"n":2`))
	d := inferring(p, false)
	storeAll(t, d, versionOf(1, `"n":1`))
	wantRows(p, "SELECT n::text FROM orders", "2")
	storeAll(t, d, versionOf(3, `"n":3`))
	wantRows(p, "SELECT concat(n, _document) FROM orders", "3")
}

func TestAnInferredColumnMayBeAlteredDuringARun(t *testing.T) {
	p := harness.NewPostgres(t)
	d := inferring(p, true)
	storeAll(t, d, record("1", `{"a":1,"b":1,"c":1}`))
	p.Exec("ALTER TABLE orders RENAME a TO amount; ALTER TABLE orders ALTER b TYPE text, DROP c")
	storeAll(t, d, record("2", `{"a":2,"b":"two","c":true}`))
	wantRows(p, "SELECT concat_ws('|', amount, b, c) FROM orders ORDER BY _id", "1|1", "2|two|t")
}

func TestAnEmptyArrayIsEnoughForAnExistingColumn(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + ", tags text[] NOT NULL, line_items jsonb)")
	d := inferring(p, true)
	storeAll(t, d, record("1", `{"tags":[],"lineItems":[],"other":[]}`))
	p.Exec("ALTER TABLE orders ADD sizes int[]")
	storeAll(t, d, record("2", `{"tags":["a"],"sizes":[]}`))
	wantRows(p, "SELECT concat_ws('|', tags, line_items, sizes) FROM orders ORDER BY _id", "{}|[]", "{a}|{}")
	wantRows(p, ownColumns, "_document jsonb", "line_items jsonb", "sizes integer[]", "tags text[]")
}

func TestMistypedColumnsLoseNoDocument(t *testing.T) {
	d := openWith(harness.NewPostgres(t), "&table=orders", config.Sink{KeepDocument: new(false), Columns: specs{"nick": {Type: "string"}}})
	wantRejection(t, refusal(t, d, record("1", `{"name":"secret"}`)), "peek --print-columns")
}
