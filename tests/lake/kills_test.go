package lake_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

const (
	flushAge        = 200 * time.Millisecond
	totalMessages   = 100_000
	totalKills      = 20
	killsInRecovery = 3
)

var (
	firstDay  = time.Date(2024, time.February, 28, 0, 0, 0, 0, time.UTC)
	countries = []string{"BR", "DE", "FR", "JP", "US"}
	// With an offset, an event's own date is often not its date in UTC.
	eventZone = time.FixedZone("", 9*60*60)
)

// A format says how to write a lake, and how to read it as the same columns.
type format struct{ options, rows string }

var formats = map[string]format{
	"parquet": {
		options: `"format":"parquet","columns":{"n":"integer","total":"decimal(18,2)","ordered_at":"timestamp",` +
			`"ship_to":{"type":"string","from":".address.country"}}`,
		rows: `SELECT _id, n, total, epoch_ms(ordered_at) AS ordered_ms, epoch_ms(_time) AS time_ms, ship_to, dt, country
			FROM read_parquet('*/*/*.parquet', hive_partitioning = true)`,
	},
	"json": {
		options: `"format":"json"`,
		rows: `SELECT _meta.messageId AS _id, n, total::DECIMAL(18,2) AS total, epoch_ms(ordered_at::TIMESTAMPTZ) AS ordered_ms,
				epoch_ms(_meta.time::TIMESTAMPTZ) AS time_ms, address.country AS ship_to, dt, country
			FROM read_json('*/*/*.jsonl*', format = 'newline_delimited', hive_partitioning = true, columns = {
				n: 'BIGINT', total: 'VARCHAR', ordered_at: 'VARCHAR', address: 'STRUCT(country VARCHAR)',
				_meta: 'STRUCT(messageId VARCHAR, time VARCHAR)'})`,
	},
}

// orders sends numbered orders, whose times are in no order, and adds up their totals.
type orders struct {
	*harness.Queue
	random *rand.Rand
	cents  int64
}

// sendUpTo sends orders until count have been sent in all.
func (o *orders) sendUpTo(count int) {
	var messages []localsqs.Message
	for ; o.Sent < count; o.Sent++ {
		// The sum has more digits than a float64 can hold.
		cents := o.random.Int64N(1e13)
		at := firstDay.Add(time.Duration(o.random.Int64N(int64(3 * 24 * time.Hour)))).Truncate(time.Millisecond)
		o.cents += cents
		messages = append(messages, localsqs.Message{Body: fmt.Sprintf(`{"n":%d,"total":%s,"ordered_at":%q,"address":{"country":%q}}`,
			o.Sent, decimal(cents), at.In(eventZone).Format(time.RFC3339Nano), countries[o.random.IntN(len(countries))])})
	}
	harness.Must(o.T, o.Local.Send(o.Name, messages...))
}

func decimal(cents int64) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func TestKillsLeaveEachMessageOnceInItsPartition(t *testing.T) {
	// The stores take turns, since each case keeps a processor busy.
	for name, newStore := range map[string]func(*testing.T) store{"folder": newFolder, "s3": newBucket} {
		t.Run(name, func(t *testing.T) {
			for name, f := range formats {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					testKills(t, newStore(t), f)
				})
			}
		})
	}
}

func testKills(t *testing.T, lake store, f format) {
	db := findDuckDB(t)
	// Dedupe does not cover a process that stalls for longer than this, as one may on a busy machine.
	q := harness.Embedded(t).CreateQueue("orders", "VisibilityTimeout=10")
	sent := &orders{Queue: q, random: rand.New(rand.NewPCG(1, 1))}
	captureWithKills(sent, harness.WriteConfig(t,
		`{"bindings":[{"queueUrl":%q,"time":".ordered_at"}],"sink":{%s,%s,"dedupe":true,"flush_age":%q}}`,
		q.URL, lake.sink("dt=%{yyyy-MM-dd}/country=%{.address.country}/"), f.options, flushAge))

	dir := lake.download()
	db.wantOnlyFinishedFiles(dir)
	const checks = `count(*), count(DISTINCT _id), count(DISTINCT n), sum(total), count(DISTINCT (dt, country)),
		count(*) FILTER (time_ms = ordered_ms AND dt = epoch_ms(ordered_ms)::DATE AND country = ship_to)`
	got := db.query(dir, fmt.Sprintf("SELECT %s FROM (%s)", checks, f.rows))
	if want := fmt.Sprintf("%[1]d,%[1]d,%[1]d,%[2]s,%[3]d,%[1]d", totalMessages, decimal(sent.cents), 3*len(countries)); got != want {
		t.Errorf("rows, IDs, orders, sum, partitions, and rows in the right partition:\n got %s\nwant %s", got, want)
	}
}

// captureWithKills sends the orders in rounds, and kills one of two replicas in each, so that every kill interrupts work.
func captureWithKills(sent *orders, config string) {
	t, random := sent.T, rand.New(rand.NewPCG(2, 2))
	captures := startReplicas(sent.Queue, sent.SourceSQS("capture", "--config", config), 2)
	for round := 1; round <= totalKills; round++ {
		// The last kills interrupt the search for duplicates, as the messages of the earlier ones return.
		if roundsLeft := totalKills - round + 1; roundsLeft <= killsInRecovery {
			captures.awaitRecovery(totalMessages * roundsLeft / (2 * killsInRecovery))
		}
		send := func() { sent.sendUpTo(totalMessages * round / totalKills) }
		if round%2 == 0 {
			captures.killBeforeDelete(send)
			continue
		}
		captures.awaitDeliveries(1+random.IntN(totalMessages/totalKills), send)
		time.Sleep(time.Duration(random.Int64N(int64(flushAge)))) // to vary the step that the kill interrupts
		captures.killOldest()
	}
	sent.AwaitDepth(harness.Depth{})

	repeats := captures.stop()
	t.Logf("%d stored messages were delivered again", repeats)
	if timedKills := totalKills / 2; repeats < timedKills {
		t.Errorf("%d stored messages were delivered again, want at least one for each of %d kills", repeats, timedKills)
	}
}
