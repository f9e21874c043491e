package postgres_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"source-sqs/capture"
	"source-sqs/document"
	"source-sqs/internal/config"
	"source-sqs/internal/reject"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/postgres"
	"source-sqs/internal/stage"
	"source-sqs/internal/table"
	"source-sqs/spec"
	"source-sqs/tests/harness"
	"source-sqs/tests/sinktest"
)

const createOrders = "CREATE TABLE orders (_id text PRIMARY KEY, _queue text, _time timestamptz, _document jsonb"

type specs = map[string]table.Spec

func open(p *harness.Postgres, options string, c specs) sink.Destination {
	return openWith(p, options, config.Sink{Columns: c})
}

func openWith(p *harness.Postgres, options string, c config.Sink) sink.Destination {
	u, err := postgres.ParseURL(p.URL.String() + options)
	harness.Must(p.T, err)
	d, err := postgres.New(p.T.Context(), u, c, []spec.Binding{{QueueURL: "http://sqs.invalid/1/orders"}})
	harness.Must(p.T, err)
	p.T.Cleanup(func() { harness.Must(p.T, d.Close()) })
	return d
}

func record(key, document string) *sink.Record {
	return &sink.Record{QueueURL: "http://sqs.invalid/1/orders", Key: key, Document: []byte(document), SentAt: time.Unix(1, 0)}
}

func write(t *testing.T, d sink.Destination, records ...*sink.Record) error {
	return d.Write(t.Context(), &sink.Batch{Records: records})
}

// refusal writes one record, and returns why it was not stored.
func refusal(t *testing.T, d sink.Destination, r *sink.Record) error {
	return cmp.Or(write(t, d, r), r.Failure())
}

func wantRows(p *harness.Postgres, query string, want ...string) {
	p.T.Helper()
	if got := p.Strings(query); !slices.Equal(got, want) {
		p.T.Errorf("%s gives %q, want %q", query, got, want)
	}
}

func TestEveryTypeIsStoredByCopyAndByUpsert(t *testing.T) {
	p := harness.NewPostgres(t)
	d := open(p, "", specs{
		"b": {Type: "boolean"}, "d": {Type: "decimal(38,5)"}, "f": {Type: "double"}, "i": {Type: "integer"},
		"j": {Type: "json"}, `s "%s`: {Type: "string", From: ".j.s"}, "t": {Type: "timestamp"},
	})
	harness.Must(t, d.Check(t.Context()))
	wantRows(p, "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()")
	p.Exec("SET timezone = 'UTC'")
	for range 2 {
		harness.Must(t, write(t, d,
			record("1", `{"b":true,"d":-123456789012345678901234567890123.0001,"f":1.5,"i":-7,"j":{"s":"é"},"t":1700000000123}`),
			record("2", `{"b":false,"d":0.00002}`), record("3", `{"d":0}`)))
		wantRows(p, `SELECT concat_ws('|', _id, _queue, extract(epoch FROM _time)::int, b, d, f, i, j, "s ""%s", t) FROM orders ORDER BY _id`,
			`orders/1|orders|1|t|-123456789012345678901234567890123.00010|1.5|-7|{"s": "é"}|é|2023-11-14 22:13:20.123+00`,
			"orders/2|orders|1|f|0.00002", "orders/3|orders|1|0.00000")
	}
}

func TestTheLatestVersionWinsInAnyOrder(t *testing.T) {
	p := harness.NewPostgres(t)
	d := open(p, "", nil)
	versions := []struct { // from the oldest
		time, sent        int64
		sequence, message string
		part              int
	}{
		{1, 9000, "99999999999999999999999", "z", 99},
		{2, 1000, "", "z", 0},
		{2, 1100, "", "B", 5},
		{2, 1100, "", "a", 0},
		{2, 1120, "", "A", 0},
		{2, 9000, "99999999999999999999", "z", 0},
		{2, 1000, "100000000000000000000", "a", 9},
		{2, 1000, "100000000000000000000", "a", 10},
		{2, 1000, "100000000000000000001", "a", 0},
	}
	keyed := func(key string, n int) *sink.Record {
		v := versions[n]
		sent := time.UnixMilli(v.sent).UTC()
		r := record("", fmt.Sprintf(`{"n":%d,"_meta":{"messageId":%q,"sentTimestamp":%q,"sequenceNumber":%q,"part":%d,"time":"set"}}`,
			n, v.message, sent.Format(time.RFC3339Nano), v.sequence, v.part))
		r.MessageID, r.UserKey, r.Time, r.SentAt, r.Sequence, r.Part = v.message, key, time.Unix(v.time, 0), sent, v.sequence, v.part
		return r
	}
	var first, second []*sink.Record
	for a := range versions {
		for b := range versions {
			apart, together := fmt.Sprint(max(a, b), " apart ", a, b), fmt.Sprint(max(a, b), " together ", a, b)
			first, second = append(first, keyed(apart, a), keyed(together, a), keyed(together, b)), append(second, keyed(apart, b))
		}
	}
	harness.Must(t, write(t, d, first...))
	harness.Must(t, write(t, d, second...))
	wantRows(p, "SELECT count(*)::text FROM orders WHERE left(_id, 1) = _document->>'n'", fmt.Sprint(2*len(second)))
}

func TestSequenceNumbersOrderAFIFOGroupThatHasNoTime(t *testing.T) {
	type version struct {
		queue, group, sequence string
		sent, time             int64
	}
	p := harness.NewPostgres(t)
	d := open(p, "&table=orders", nil)
	for name, versions := range map[string][2]version{ // the older, and the newer
		"one group":  {{"q", "g", "99", 2, 0}, {"q", "g", "100", 1, 0}},
		"two groups": {{"q", "g", "2", 1, 0}, {"q", "h", "1", 2, 0}},
		"two queues": {{"q", "g", "2", 1, 0}, {"r", "g", "1", 2, 0}},
		"with time":  {{"q", "g", "2", 2, 1}, {"q", "g", "1", 1, 2}},
	} {
		keyed := func(key string, n int) *sink.Record {
			v := versions[n]
			r := &sink.Record{QueueURL: "http://sqs.invalid/1/" + v.queue, Group: v.group, Sequence: v.sequence, SentAt: time.Unix(v.sent, 0), Meta: stage.Meta{UserKey: name + key}}
			meta := fmt.Sprintf(`"queueUrl":%q,"messageGroupId":%q,"sequenceNumber":%q`, r.QueueURL, v.group, v.sequence)
			if v.time != 0 {
				r.Time, meta = time.Unix(v.time, 0), meta+`,"time":"set"`
			}
			r.Document = fmt.Appendf(nil, `{"n":%d,"_meta":{%s}}`, n, meta)
			return r
		}
		harness.Must(t, write(t, d, keyed(" a", 0), keyed(" b", 1), keyed(" c", 0), keyed(" c", 1), keyed(" d", 1), keyed(" d", 0)))
		harness.Must(t, write(t, d, keyed(" a", 1), keyed(" b", 0)))
	}
	wantRows(p, "SELECT _id FROM orders WHERE _document->>'n' <> '1'")
}

func TestAColumnNeverChangesAValue(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec("SET timezone = 'UTC'; CREATE DOMAIN whole AS numeric(12,0); CREATE DOMAIN nested AS whole; CREATE DOMAIN code AS varchar(3)")
	p.Exec("CREATE TYPE state AS ENUM ('open', 'paid'); CREATE DOMAIN lower AS text CHECK (VALUE = lower(VALUE))")
	for i, c := range []struct{ column, field, fits, stored, changes string }{
		{"whole", "double", "20", "20", "19.99"},
		{"nested", "double", "20", "20", "19.99"},
		{"numeric(12,2)", "double", "19.99", "19.99", "19.999"},
		{"numeric", "double", "0.30000000000000004", "0.30000000000000004", ""},
		{"numeric(5,-2)", "integer", "1200", "1200", "1250"},
		{"real", "double", "0.1", "0.1", "16777217"},
		{"varchar(3)", "string", `"ab "`, "ab ", `"abc "`},
		{"code", "string", `"abc"`, "abc", `"abc  "`},
		{"char(3)", "string", `"ab"`, "ab", `"ab "`},
		{"uuid", "string", `"7C1E0A523B4D4E6F8A901B2C3D4E5F60"`, "7c1e0a52-3b4d-4e6f-8a90-1b2c3d4e5f60", `"no"`},
		{"state", "string", `"paid"`, "paid", `"lost"`},
		{"lower", "string", `"a"`, "a", `"A"`},
		{"inet", "string", `"192.0.2.1/24"`, "192.0.2.1/24", `"192.0.2.256"`},
		{"date", "string", `"2027-01-31"`, "2027-01-31", `"2027-01-31T10:00:00Z"`},
		{"timestamp", "string", `"2027-01-31T10:00:00Z"`, "2027-01-31 10:00:00", `"2027-01-31T10:00:00+13:17"`},
		{"timestamptz", "string", `"2027-01-31T10:00:00.123456000Z"`, "2027-01-31 10:00:00.123456+00", `"2027-01-31T10:00:00.1234567Z"`},
		{"time", "string", `"10:00"`, "10:00:00", `"2027-01-31 10:00"`},
		{"timetz", "string", `"10:00+02"`, "10:00:00+02", `"2027-01-31 10:00+02"`},
		{"interval(0)", "string", `"PT1S"`, "00:00:01", `"1.5 seconds"`},
		{"nested", "string", `"20"`, "20", `"19.99"`},
		{"real", "string", `"0.1"`, "0.1", `"16777217"`},
		{"money", "string", `"1.25"`, "$1.25", `"1.255"`},
		{"bit(3)", "string", `"101"`, "101", `"1011"`},
		{"name", "string", `"a"`, "a", `"` + strings.Repeat("a", 64) + `"`},
		{"smallint", "integer", "1", "1", "70000"},
		{"date[]", "string", `"{2027-01-31}"`, "{2027-01-31}", `"{2027-01-31T10:00}"`},
		{"state[]", "list<string>", `["paid",null]`, "{paid,NULL}", `["lost"]`},
		{"code[]", "list<string>", `["abc"]`, "{abc}", `["abc "]`},
		{"lower[]", "list<string>", `["a"]`, "{a}", `["A"]`},
		{"whole[]", "list<double>", "[20]", "{20}", "[19.99]"},
		{"int[]", "list<integer>", "[1]", "{1}", "[3000000000]"},
		{"timestamptz(0)", "timestamp", `"2027-01-01T10:00:00Z"`, "2027-01-01 10:00:00+00", `"2027-01-01T10:00:00.6Z"`},
	} {
		table := fmt.Sprint("t", i)
		p.Exec(strings.Replace(createOrders, "orders", table, 1) + ", v " + c.column + ")")
		d := open(p, "&table="+table, specs{"v": {Type: c.field}})
		harness.Must(t, write(t, d, record("fits", `{"v":`+c.fits+`}`), record("null", "{}")))
		if c.changes != "" {
			if _, rejected := errors.AsType[*reject.Error](refusal(t, d, record("changes", `{"v":`+c.changes+`}`))); !rejected {
				t.Errorf("%s takes %s", c.column, c.changes)
			}
		}
		wantRows(p, "SELECT v::text FROM "+table+" WHERE v IS NOT NULL", c.stored)
	}
}

func TestCheckLooksBeneathDomains(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(`CREATE DOMAIN whole AS numeric(12,0); CREATE DOMAIN nested AS whole; CREATE DOMAIN seconds AS timestamptz(0);
		CREATE TABLE orders (_id text PRIMARY KEY, _queue text, _time seconds, _document jsonb, total nested)`)
	err := open(p, "", specs{"total": {Type: "decimal(12,2)"}}).Check(t.Context())
	harness.WantText(t, fmt.Sprint(err), `"_time" is seconds`, `"total" is nested`)
}

func TestAColumnThatIsNarrowedDuringARunRoundsNothing(t *testing.T) {
	p := harness.NewPostgres(t)
	d := open(p, "", specs{"total": {Type: "decimal(12,2)"}})
	harness.Must(t, write(t, d, record("1", `{"total":1}`)))
	p.Exec("ALTER TABLE orders ALTER total TYPE numeric(12,0)")
	harness.WantText(t, fmt.Sprint(refusal(t, d, record("2", `{"total":19.99}`))), "would round")
	wantRows(p, "SELECT total::text FROM orders", "1")
}

func TestACancelledStatementIsHalvedAndNeverRejected(t *testing.T) {
	p := harness.NewPostgres(t)
	// The trigger stands in for statement_timeout: it cancels any statement of several rows, and the first few of one.
	p.Exec(createOrders + `); CREATE SEQUENCE singles;
		CREATE FUNCTION cancel() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
			IF (SELECT count(*) FROM added) > 1 THEN RAISE query_canceled; END IF;
			IF nextval('singles') <= 2 THEN RAISE query_canceled; END IF;
			RETURN NULL; END$$;
		CREATE TRIGGER cancel AFTER INSERT ON orders REFERENCING NEW TABLE AS added EXECUTE FUNCTION cancel()`)
	s, receipt := sink.New(open(p, "&table=orders", nil), sink.Options{}), make(sinktest.Receipt, 4)
	var items []capture.Item
	for i := range cap(receipt) {
		items = append(items, capture.Item{Document: []byte("{}"), Meta: stage.Meta{UserKey: fmt.Sprint(i)}, Message: &document.Message{}, Receipt: receipt})
	}
	harness.Must(t, s.Write(t.Context(), items))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	harness.Must(t, s.Close(ctx))
	wantRows(p, "SELECT _id FROM orders ORDER BY _id", "0", "1", "2", "3")
}

func TestARefusedRowRejectsItsBatch(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + ", n smallint CHECK (n > 0) UNIQUE, code varchar(3))")
	d := open(p, "", specs{"n": {Type: "integer"}, "code": {Type: "string"}})
	for _, member := range []string{`"n":-1`, `"n":1`, `"a":1e999999`} {
		err := write(t, d, record("good", `{"n":1}`), record("bad", `{"note":"secret",`+member+`}`))
		if rejection, ok := errors.AsType[*reject.Error](err); !ok || strings.Contains(rejection.Reason+rejection.Detail, "secret") {
			t.Errorf("%s gives %#v", member, err)
		}
	}
	wantRows(p, "SELECT _id FROM orders")
}

func TestCheckGivesTheStatementThatFixesATable(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec("CREATE UNLOGGED TABLE orders (_id text, _time timestamp, total numeric(12,1), other int NOT NULL)")
	d := open(p, "", specs{"total": {Type: "decimal(12,2)"}})
	err := d.Check(t.Context())
	if !sink.IsPermanent(err) {
		t.Fatalf("the check gives %v", err)
	}
	harness.WantText(t, err.Error(), `ADD COLUMN "_document" jsonb`, `"total" TYPE numeric(12,2)`, "SET LOGGED")
	_, statement, _ := strings.Cut(err.Error(), "ALTER TABLE")
	p.Exec("ALTER TABLE" + statement)
	harness.Must(t, d.Check(t.Context()))
	harness.Must(t, write(t, d, record("1", `{"total":1.25}`)))
}

func TestUnloggedPartitionsAreRefused(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + ") PARTITION BY HASH (_id); CREATE UNLOGGED TABLE part PARTITION OF orders FOR VALUES WITH (MODULUS 1, REMAINDER 0)")
	d := open(p, "", nil)
	_, statement, found := strings.Cut(fmt.Sprint(d.Check(t.Context())), "To fix it, run ")
	if !found {
		t.Fatal("the check passed")
	}
	p.Exec(statement)
	harness.Must(t, write(t, d, record("1", "{}")))
}

func TestATimeColumnMustKeepMicroseconds(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(`CREATE TABLE orders (_id text PRIMARY KEY, _queue text, _time timestamptz(0), _document jsonb)`)
	err := open(p, "", nil).Check(t.Context())
	if !sink.IsPermanent(err) {
		t.Fatalf("the check gives %v", err)
	}
	harness.WantText(t, err.Error(), `ALTER COLUMN "_time" TYPE timestamptz`)
}

func TestATableMayChangeDuringARun(t *testing.T) {
	p := harness.NewPostgres(t)
	d := open(p, "&table=orders", specs{"n": {Type: "integer"}})
	harness.Must(t, write(t, d, record("1", `{"n":1}`)))
	p.Exec("ALTER TABLE orders ALTER n TYPE double precision")
	harness.Must(t, write(t, d, record("2", `{"n":2}`)))
	wantRows(p, "SELECT n::text FROM orders ORDER BY n", "1", "2")

	p.Exec("DROP TABLE orders")
	if err := write(t, d, record("3", `{"n":3}`)); !sink.IsPermanent(err) {
		t.Errorf("the write gives %v", err)
	}
	harness.Must(t, write(t, d, record("3", `{"n":3}`)))
	wantRows(p, "SELECT n::text FROM orders", "3")
}

func TestReplicasCreateAndShareATable(t *testing.T) {
	p := harness.NewPostgres(t)
	var replicas errgroup.Group
	for seed := range uint64(8) {
		d := open(p, "", nil)
		var records []*sink.Record
		for _, n := range rand.New(rand.NewPCG(seed, 1)).Perm(500) {
			records = append(records, record(fmt.Sprint(n), "{}"))
		}
		replicas.Go(func() error { return write(t, d, records...) })
	}
	harness.Must(t, replicas.Wait())
	wantRows(p, "SELECT count(*)::text FROM orders", "500")
}

func TestCommitsAreSynchronous(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + ", setting text DEFAULT current_setting('synchronous_commit'))")
	harness.Must(t, write(t, open(p, "&synchronous_commit=off", nil), record("1", "{}")))
	wantRows(p, "SELECT setting FROM orders", "on")
}

func TestTransientFailuresAreRetried(t *testing.T) {
	p := harness.NewPostgres(t)
	d := open(p, "&application_name="+p.Schema, nil)
	failsOnce := func(repair string) {
		t.Helper()
		err := write(t, d, record("1", `{"note":"secret"}`))
		if _, rejected := errors.AsType[*reject.Error](err); err == nil || rejected || sink.IsPermanent(err) || strings.Contains(err.Error(), "secret") {
			t.Errorf("the write gives %v", err)
		}
		p.Exec(repair)
		harness.Must(t, write(t, d, record("1", "{}")))
	}
	harness.Must(t, write(t, d, record("0", "{}")))
	for _, code := range []string{"deadlock_detected", "too_many_connections", "disk_full"} {
		p.Exec(`CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE '%', NEW._document USING ERRCODE = '` + code + `'; END$$;
			CREATE TRIGGER fail BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION fail()`)
		failsOnce("DROP FUNCTION fail CASCADE")
	}

	// The session stays read-only, as a demoted primary's would, so only a new connection can write.
	p.Exec(`ALTER TABLE orders ADD demote text; ALTER TABLE orders ALTER demote SET DEFAULT set_config('default_transaction_read_only', 'on', false)`)
	harness.Must(t, write(t, d, record("2", "{}")))
	failsOnce("ALTER TABLE orders DROP demote")
}

func TestCheckFindsWhatAnOperatorMustFix(t *testing.T) {
	p := harness.NewPostgres(t)
	p.Exec(createOrders + "); CREATE USER " + p.Schema + " PASSWORD 'secret'; GRANT USAGE ON SCHEMA " + p.Schema + " TO " + p.Schema)
	t.Cleanup(func() { p.Exec("DROP OWNED BY " + p.Schema + "; DROP USER " + p.Schema) })
	for _, c := range []struct{ password, options, want string }{
		{"wrong-secret", "", "check the user"},
		{"secret", "", "SELECT, INSERT and UPDATE"},
		{"secret", "&table=other", "may not create"},
		{"secret", "&table=missing.orders", "CREATE SCHEMA"},
		{"secret", "&dbname=missing", "create the database"},
		{"secret", "&sslmode=verify-full", "sslrootcert"},
	} {
		p.URL.User = url.UserPassword(p.Schema, c.password)
		err := open(p, c.options, nil).Check(t.Context())
		if !sink.IsPermanent(err) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestTLSIsSetByVariables(t *testing.T) {
	p := harness.NewPostgres(t)
	if os.Getenv("POSTGRES_CA") == "" {
		t.Skip("needs the server's certificate authority: set POSTGRES_CA to its file, or run .ci/run")
	}
	t.Setenv("PGSSLMODE", "verify-full")
	t.Setenv("PGSSLROOTCERT", os.Getenv("POSTGRES_CA"))
	harness.Must(t, write(t, open(p, "&application_name="+p.Schema, nil), record("1", "{}")))
	wantRows(p, "SELECT ssl::text FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = current_schema()", "true")
}
