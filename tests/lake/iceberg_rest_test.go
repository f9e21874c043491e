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
		var commits atomic.Int32
		server.OnCommit(func() icebergtest.Fault {
			if commits.Add(1) == 1 {
				return fault
			}
			return icebergtest.None
		})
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
