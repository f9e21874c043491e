package lake_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"source-sqs/internal/iceberg/datafile"
	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

// A tableStore is where a table is, for a capture and for its readers.
type tableStore struct {
	url        string
	options    string   // more members of the sink's JSON object, each after a comma
	location   string   // for PyIceberg
	properties []string // for PyIceberg
	dir        string   // has an entry for each of the table's files
}

func tableInFolder(t *testing.T) tableStore {
	dir := filepath.Join(t.TempDir(), "orders")
	return tableStore{url: "iceberg+file:" + dir, location: dir, dir: dir}
}

func tableInMinIO(t *testing.T) tableStore {
	endpoint, dir := harness.MinIO(t)
	harness.ServerAt(t, endpoint).CreateBucket("lake")
	return tableStore{
		url: "iceberg+s3://lake/orders", location: "s3://lake/orders", dir: filepath.Join(dir, "lake", "orders"),
		options: fmt.Sprintf(`,"endpoint":%q`, harness.WithAnyKey(t, endpoint)),
		properties: []string{
			"s3.endpoint=" + endpoint, "s3.region=" + harness.Region,
			"s3.access-key-id=" + harness.AccessKey, "s3.secret-access-key=" + harness.SecretKey,
		},
	}
}

// A reading is what one reader finds in a table.
type reading struct {
	Rows, IDs, RowsOfDay int
	Values               map[string]int // how many distinct ones each column has
}

type readings struct {
	PyIceberg, Polars reading
	RowsInFilesOfDay  int
	Files, Operations []string
}

// read reads the whole table, and its second day.
func (s tableStore) read(t *testing.T, columns ...string) (found readings) {
	t.Helper()
	args := []string{"testdata/iceberg_rows.py", s.location, firstDay.AddDate(0, 0, 1).Format(time.DateOnly), strings.Join(columns, ",")}
	script := exec.CommandContext(t.Context(), findPython(t), append(args, s.properties...)...)
	script.Env, script.Stderr = harness.CleanEnvironment(t), t.Output()
	output, err := script.Output()
	harness.Must(t, err)
	harness.Must(t, json.Unmarshal(output, &found))
	return found
}

func (r readings) want(t *testing.T, want reading) {
	t.Helper()
	for reader, got := range map[string]reading{"PyIceberg": r.PyIceberg, "Polars": r.Polars} {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s finds %+v, want %+v", reader, got, want)
		}
	}
	if r.RowsInFilesOfDay != want.RowsOfDay {
		t.Errorf("a scan of a day with %d rows reads files with %d", want.RowsOfDay, r.RowsInFilesOfDay)
	}
}

// names lists a folder of the table, at any depth.
func (s tableStore) names(folder string) map[string]bool {
	names := map[string]bool{}
	_ = filepath.WalkDir(filepath.Join(s.dir, folder), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil { // it may not exist yet, or no longer
			names[entry.Name()] = true
		}
		return nil
	})
	return names
}

// awaitFile calls step until a new file appears whose name is wanted, and returns at once when it does.
func (s tableStore) awaitFile(t *testing.T, folder string, wanted func(name string) bool, step func()) {
	t.Helper()
	before, deadline := s.names(folder), time.Now().Add(harness.Timeout)
	for ; time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		for name := range s.names(folder) {
			if !before[name] && wanted(name) {
				return
			}
		}
		step()
	}
	t.Fatalf("the file did not appear in %s", folder)
}

// isRewritten reports whether a data file was made from others. It then has the origin of one of those, whereas a batch
// gives its origin only to a file for each of the three days.
func (s tableStore) isRewritten(name string) bool {
	origin, ours := datafile.OriginOf(name)
	sharers := 0
	for other := range s.names("data") {
		if same, _ := datafile.OriginOf(other); same.Written.Equal(origin.Written) {
			sharers++
		}
	}
	return ours && sharers > 3
}

// changingOrders sends orders over three days. From half way, they have a region in place of a country.
type changingOrders struct {
	*harness.Queue
	total int
}

func (o changingOrders) sendUpTo(count int) {
	var messages []localsqs.Message
	for ; o.Sent < min(count, o.total); o.Sent++ {
		place := "country"
		if o.Sent >= o.total/2 {
			place = "region"
		}
		at := firstDay.AddDate(0, 0, o.Sent%3).Add(time.Duration(o.Sent%86400) * time.Second)
		messages = append(messages, localsqs.Message{Body: fmt.Sprintf(`{"orderId":%d,"at":%q,%q:"p%[1]d"}`, o.Sent, at.In(eventZone).Format(time.RFC3339), place)})
	}
	harness.Must(o.T, o.Local.Send(o.Name, messages...))
}

func TestKillsLeaveEachMessageOnceInAnIcebergTable(t *testing.T) {
	for name, newStore := range map[string]func(*testing.T) tableStore{"folder": tableInFolder, "minio": tableInMinIO} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testTableKills(t, newStore(t))
		})
	}
}

func testTableKills(t *testing.T, table tableStore) {
	const total, kills = totalMessages, totalKills
	q, random := harness.Embedded(t).CreateQueue("orders", "VisibilityTimeout=5"), rand.New(rand.NewPCG(3, 3))
	sent := changingOrders{q, total}
	config := harness.WriteConfig(t, `{"bindings":[{"queueUrl":%q,"time":".at"}],"sink":{"url":%q,"flush_age":%q%s}}`, q.URL, table.url, flushAge, table.options)
	captures := startReplicas(q, q.SourceSQS("capture", "--config", config), 2)

	// A trickle keeps commits and compaction coming while a round waits for one.
	trickle := rate.Sometimes{Interval: flushAge / 2}
	step := func() { trickle.Do(func() { sent.sendUpTo(q.Sent + 3) }) }
	for round := 1; round <= kills; round++ {
		send := func() { sent.sendUpTo(total * round / (kills + 1)) }
		switch round % 4 {
		case 0:
			send()
			table.awaitFile(t, "data", table.isRewritten, step)
			captures.killAll()
		case 1:
			captures.killBeforeDelete(send)
		case 2:
			send()
			table.awaitFile(t, "metadata", func(name string) bool { return strings.HasSuffix(name, ".avro") }, step)
			captures.killAll()
		case 3:
			captures.awaitDeliveries(1+random.IntN(total/kills/2), send)
			captures.killOldest()
		}
	}
	sent.sendUpTo(total)
	q.AwaitDepth(harness.Depth{})
	if repeats := captures.stop(); repeats < kills/4 {
		t.Errorf("%d stored messages were delivered again, want at least one for each of %d kills", repeats, kills/4)
	}

	found := table.read(t, "order_id", "country", "region")
	found.want(t, reading{
		Rows: total, IDs: total, RowsOfDay: (total + 1) / 3,
		Values: map[string]int{"order_id": total, "country": total / 2, "region": total / 2},
	})
	if !slices.Contains(found.Operations, "replace") {
		t.Errorf("no compaction was committed: %v", found.Operations)
	}
}

func TestAFIFOBacklogEndsInFewFilesInOrder(t *testing.T) {
	t.Parallel()
	const total, days = 2000, 5
	db, table, q := findDuckDB(t), tableInFolder(t), harness.Embedded(t).CreateQueue("orders.fifo")
	for n := range total {
		body := fmt.Sprintf(`{"n":%d,"at":%q}`, n, firstDay.AddDate(0, 0, n%days).Format(time.RFC3339))
		harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: body, GroupID: "one", DeduplicationID: fmt.Sprint(n)}))
	}
	q.SourceSQS("capture", q.URL, "--time", ".at", "--sink", table.url, "--drain").Run(t).WantStatus(0)

	found := table.read(t, "n")
	found.want(t, reading{Rows: total, IDs: total, RowsOfDay: total / days, Values: map[string]int{"n": total}})
	if len(found.Files) > 2*days {
		t.Errorf("the table has %d files for %d days", len(found.Files), days)
	}
	const outOfOrder = `SELECT count(*) FROM (SELECT n - lag(n) OVER (PARTITION BY filename ORDER BY file_row_number) AS step
		FROM read_parquet(['%s'], filename = true, file_row_number = true)) WHERE step != %d`
	files := strings.ReplaceAll(strings.Join(found.Files, "','"), "file://", "")
	if got := db.query(table.dir, fmt.Sprintf(outOfOrder, files, days)); got != "0" {
		t.Errorf("%s rows do not follow the previous one of their day", got)
	}
}
