package lake_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/status"
	"source-sqs/internal/toolbox/tableadmin"
	"source-sqs/tests/buckettest"
	"source-sqs/tests/harness"
	"source-sqs/tests/icebergtest"
)

const catalogTableName = "shop.orders"

// A pyCatalog is PyIceberg's view of a catalog.
type pyCatalog struct {
	t          *testing.T
	python     string
	properties map[string]string
}

func newPyCatalog(t *testing.T, uri, warehouse string) pyCatalog {
	python := os.Getenv("PYTHON")
	if python == "" {
		t.Skip("needs PyIceberg: set PYTHON to a Python that has it, or run .ci/run")
	}
	return pyCatalog{t, python, map[string]string{"uri": uri, "warehouse": warehouse}}
}

func (p pyCatalog) run(args ...string) []byte {
	p.t.Helper()
	properties, err := json.Marshal(p.properties)
	harness.Must(p.t, err)
	cmd := exec.CommandContext(p.t.Context(), p.python, append([]string{"testdata/iceberg_catalog.py", catalogTableName, string(properties)}, args...)...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = harness.CleanEnvironment(p.t), &stderr
	output, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%v:\n%s", err, stderr.String())
	}
	return output
}

type catalogReading struct {
	Numbers             []int
	Columns, Partitions []string
	Properties          map[string]string
	North               string
	RowsInFilesOfNorth  int
}

// wantEachOnce reads the table, whose column n must have each number below count once.
func (p pyCatalog) wantEachOnce(count int) (found catalogReading) {
	p.t.Helper()
	harness.Must(p.t, json.Unmarshal(p.run("read"), &found))
	want := make([]int, count)
	for i := range want {
		want[i] = i
	}
	if !slices.Equal(found.Numbers, want) {
		p.t.Errorf("want each number below %d once, got %v", count, found.Numbers)
	}
	return found
}

// captureToCatalog takes more members of the sink's JSON object, each after a comma.
func captureToCatalog(q *harness.Queue, url, options string, flags ...string) harness.Command {
	config := harness.WriteConfig(q.T, `{"sink":{"url":%q,"flush_age":"50ms","columns":{"n":"integer"}%s}}`, url, options)
	return q.SourceSQS(append([]string{"capture", q.URL, "--config", config}, flags...)...)
}

// failFirstCommit returns the count of commits from then on.
func failFirstCommit(server *icebergtest.Server, fault icebergtest.Fault) *atomic.Int32 {
	commits := new(atomic.Int32)
	server.OnCommit(func() icebergtest.Fault {
		if commits.Add(1) == 1 {
			return fault
		}
		return icebergtest.None
	})
	return commits
}

func TestACatalogsFaultsLeaveEachMessageOnce(t *testing.T) {
	t.Parallel()
	server := icebergtest.Start(t, icebergtest.Options{})
	reader := newPyCatalog(t, server.URL, icebergtest.Warehouse)
	q := harness.Embedded(t).CreateQueue("orders")
	var replicas []*harness.Process
	for range 2 {
		replicas = append(replicas, captureToCatalog(q, server.SinkURL(catalogTableName), "").Start(t))
	}
	for _, fault := range []icebergtest.Fault{
		icebergtest.LoseAnswer, // of the commit that adds a column
		icebergtest.Conflict, icebergtest.Unavailable, icebergtest.LoseAnswer, icebergtest.FailAfter, icebergtest.Forget, icebergtest.ApplyLate,
	} {
		commits := failFirstCommit(server, fault)
		q.Fill(40).AwaitDepth(harness.Depth{})
		if commits.Load() == 0 {
			t.Fatalf("the messages were deleted without a commit, under fault %d", fault)
		}
	}
	for _, replica := range replicas {
		replica.Signal(syscall.SIGTERM)
		replica.Wait().WantStatus(0)
	}
	reader.wantEachOnce(q.Sent)
}

func TestEachWayToSignInToACatalog(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	keys := aws.Credentials{AccessKeyID: harness.AccessKey, SecretAccessKey: harness.SecretKey}
	for name, c := range map[string]struct {
		auth         icebergtest.Auth
		right, wrong string
	}{
		"token": {icebergtest.Auth{Token: secret}, `,"token":"hunter2"`, `,"token":"hunter22"`},
		"oauth2": {
			icebergtest.Auth{ClientID: "capture", ClientSecret: secret},
			`,"oauth2":{"client_id":"capture","client_secret":"hunter2","scopes":"catalog"}`, `,"oauth2":{"client_id":"capture","client_secret":"hunter22"}`,
		},
		"sigv4": {icebergtest.Auth{Keys: keys, Service: "glue", Region: harness.Region}, `,"sigv4":"glue"`, `,"sigv4":"s3tables"`},
	} {
		t.Run(name, func(t *testing.T) {
			url := icebergtest.Start(t, icebergtest.Options{Auth: c.auth}).SinkURL(catalogTableName) + "&location=file:" + t.TempDir()
			q := harness.Embedded(t).CreateQueue("orders").Fill(5)
			refused := captureToCatalog(q, url, c.wrong, "--drain").Run(t).WantStatus(1)
			harness.WantText(t, refused.Stderr, "check the")
			q.WantLeft(5)
			accepted := captureToCatalog(q, url, c.right, "--drain").Run(t).WantStatus(0)
			q.WantLeft(0)
			if log := refused.Stderr + accepted.Stderr; strings.Contains(log, secret) {
				t.Errorf("the secret is in the log:\n%s", log)
			}
		})
	}
}

func TestATableIsSharedWithPyIceberg(t *testing.T) {
	t.Parallel()
	server := icebergtest.Start(t, icebergtest.Options{})
	other := newPyCatalog(t, server.URL, icebergtest.Warehouse)
	other.run("create")
	q := harness.Embedded(t).CreateQueue("orders")
	config := harness.WriteConfig(t, `{"sink":{"url":%q,"flush_age":"50ms"}}`, server.SinkURL(catalogTableName))
	capture := q.SourceSQS("capture", q.URL, "--config", config).Start(t)
	send := func(bodies ...string) {
		for _, body := range bodies {
			harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: body}))
		}
		q.AwaitDepth(harness.Depth{})
	}
	send(`{"n":0,"shop":"north","tags":["a","b"]}`, `{"n":1,"shop":"south"}`)
	other.run("append", "2")
	send(`{"n":3,"shop":"north","note":"new"}`, `{"n":4}`)
	other.run("append", "5")
	capture.Signal(syscall.SIGTERM)
	capture.Wait().WantStatus(0)

	found := other.wantEachOnce(6)
	const north = `[{"n": 0, "shop": "north", "tags": ["a", "b"], "address": null, "note": null}, {"n": 3, "shop": "north", "tags": null, "address": null, "note": "new"}]`
	if found.North != north || found.RowsInFilesOfNorth != 2 {
		t.Errorf("one partition has %d rows, and a scan of it gives %s", found.RowsInFilesOfNorth, found.North)
	}
	if got := fmt.Sprint(found.Columns, found.Partitions, found.Properties["owner"]); got != "[n shop tags address note] [shop]analytics" {
		t.Errorf("the table's columns, partitions and owner are %s", got)
	}
}

func TestATableInACatalogIsShownCompactedAndReplayed(t *testing.T) {
	t.Parallel()
	const commits, each = 6, 10
	server, bucket := icebergtest.Start(t, icebergtest.Options{Auth: icebergtest.Auth{Token: "hunter2"}, Root: "s3://" + buckettest.Name}), newBucket(t)
	q, url := harness.Embedded(t).CreateQueue("orders.fifo"), server.SinkURL(catalogTableName)
	config := harness.WriteConfig(t, `{"sink":{"url":%q,"token":"hunter2","upkeep":false,"flush_age":"50ms","partition_by":"none"%s}}`, url, bucket.options)
	harness.WantText(t, harness.SourceSQS("table", "info", "--config", config).Run(t).WantStatus(1).Stderr, "there is no table at")
	for range commits {
		captureAll(q.Fill(each), "--config", config)
	}
	harness.WantText(t, harness.SourceSQS("table", "info", url).Run(t).WantStatus(1).Stderr, "401", "token")
	before := infoOf(t, url, "--config", config)
	if before.Rows != commits*each || before.Files < commits {
		t.Errorf("got %+v", before)
	}

	server.OnCommit(func() icebergtest.Fault { return icebergtest.Unavailable })
	harness.WantText(t, harness.SourceSQS("table", "compact", "--config", config, "--yes").Run(t).WantStatus(1).Stderr, "503")
	failFirstCommit(server, icebergtest.Conflict)
	done := resultOf[tableadmin.Compaction](t, harness.SourceSQS("table", "compact", "--config", config, "--yes"))
	if after := infoOf(t, "--config", config); done.FilesCompacted != before.Files || after.Files != 1 || after.Rows != before.Rows {
		t.Errorf("%+v made %+v of %+v", done, after, before)
	}

	captureAll(q.Fill(each), "--config", config)
	copied := server.SinkURL("shop.copy")
	harness.WantText(t, harness.SourceSQS("replay", url, "--config", config, "--sink", url).Run(t).WantStatus(2).Stderr, "the archive itself")
	q.WantEachOnce(harness.SourceSQS("replay", url, "--config", config, "--sink", "-").Run(t).WantStatus(0).Docs())
	toCopy := harness.WriteConfig(t, `{"sink":{"url":%q,"token":"hunter2"%s}}`, copied, bucket.options)
	for _, want := range []int{0, q.Sent} {
		if got := resultOf[struct{ Duplicates int }](t, harness.SourceSQS("replay", url, "--config", toCopy)); got.Duplicates != want {
			t.Errorf("%d rows were duplicates, want %d", got.Duplicates, want)
		}
	}
	q.WantEachOnce(harness.SourceSQS("replay", copied, "--config", toCopy, "--sink", "-").Run(t).WantStatus(0).Docs())
}

func TestACaptureKeepsATableInACatalog(t *testing.T) {
	t.Parallel()
	server := icebergtest.Start(t, icebergtest.Options{})
	reader := newPyCatalog(t, server.URL, icebergtest.Warehouse)
	q, url := harness.Embedded(t).CreateQueue("orders"), server.SinkURL(catalogTableName)
	running := captureToCatalog(q, url, `,"partition_by":"none"`).Watch(t)
	harness.Eventually(t, "a compaction during the capture", func() bool {
		q.Fill(5).AwaitDepth(harness.Depth{})
		return resultOf[status.Report](t, harness.SourceSQS("status", running.URL)).Sinks[0].Table.FilesCompacted > 0
	})
	running.Signal(syscall.SIGTERM)
	running.Wait().WantStatus(0)
	reader.wantEachOnce(q.Sent)

	reader.run("forget")
	done := resultOf[tableadmin.Compaction](t, harness.SourceSQS("table", "compact", url))
	if info := infoOf(t, url); done.SnapshotsExpired == 0 || done.FilesDeleted == 0 || info.Snapshots != 1 || len(filesUnder(t, strings.TrimPrefix(info.Location, "file://")+"/data")) != 1 {
		t.Errorf("%+v left %+v", done, info)
	}
	reader.wantEachOnce(q.Sent)
}

func TestATableInSeaweedFS(t *testing.T) {
	t.Parallel()
	const bucket = "tables"
	catalog, endpoint := harness.SeaweedFS(t, bucket)
	reader := newPyCatalog(t, catalog, bucket)
	maps.Copy(reader.properties, map[string]string{
		"prefix":      bucket,
		"s3.endpoint": endpoint, "s3.region": harness.Region, "s3.access-key-id": harness.AccessKey, "s3.secret-access-key": harness.SecretKey,
	})
	q := harness.Embedded(t).CreateQueue("orders")
	url := fmt.Sprintf("iceberg+%s?prefix=%s&table=%s", catalog, bucket, catalogTableName)
	for range 2 {
		captureToCatalog(q.Fill(50), url, fmt.Sprintf(`,"sigv4":"s3tables","endpoint":%q`, endpoint), "--drain").Run(t).WantStatus(0)
	}
	q.WantLeft(0)
	reader.wantEachOnce(q.Sent)
}
