package lake_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

// A recipe is the first block in each language of a page.
type recipe map[string]string

func readRecipe(t *testing.T, name string) recipe {
	page, err := os.ReadFile(harness.ModuleRoot + "/docs/recipes/" + name)
	harness.Must(t, err)
	r := recipe{}
	for _, block := range fencedBlock.FindAllStringSubmatch(strings.ReplaceAll(string(page), "\r\n", "\n"), -1) {
		if language := block[1]; r[language] == "" {
			r[language] = block[2]
		}
	}
	return r
}

func (r recipe) wantResult(db duckDB, dir string) {
	db.t.Helper()
	_, want, _ := strings.Cut(strings.TrimSpace(r["csv"]), "\n")
	if got := db.query(dir, r["sql"]); got != want || got == "" {
		db.t.Errorf("the query gave:\n%s\nThe manual shows:\n%s", got, want)
	}
}

func TestTheManualsRecipeGivesTheResultThatItShows(t *testing.T) {
	t.Parallel()
	db, dir, recipe := findDuckDB(t), t.TempDir(), readRecipe(t, "parquet-lake.md")
	server := harness.Embedded(t)
	writeFile(t, filepath.Join(dir, "lake.yaml"), []byte(recipe["yaml"]))
	harness.Bash(t, dir, "set -euo pipefail\n"+recipe["sh"], "AWS_ENDPOINT_URL="+server.Endpoint)

	server.FindQueue("sales").WantLeft(0)
	recipe.wantResult(db, dir)
}

func TestTheLoadBalancerRecipeGivesTheResultThatItShows(t *testing.T) {
	t.Parallel()
	db, dir, recipe := findDuckDB(t), t.TempDir(), readRecipe(t, "s3-logs.md")
	var log bytes.Buffer
	zipped := gzip.NewWriter(&log)
	for _, request := range []struct {
		day, status int
		path        string
	}{{4, 200, "pay"}, {4, 502, "pay"}, {4, 503, "pay"}, {5, 200, "cart"}} {
		_, err := fmt.Fprintf(zipped, `h2 2026-05-%02dT08:00:01.250000Z app/web/1f 203.0.113.9:50112 - -1 -1 -1 %d - 81 912 `+
			`"GET https://example.org:443/%s HTTP/2.0" "curl" - - - "Root=1-6a-0b"`+"\n", request.day, request.status, request.path)
		harness.Must(t, err)
	}
	harness.Must(t, zipped.Close())

	q := harness.Embedded(t).CreateQueue("logs")
	endpoint, _ := harness.ServeWithOutages(t, gofakes3.New(s3mem.New()).Server())
	client := harness.ServerAt(t, endpoint).CreateBucket("app-logs")
	for key, content := range map[string]string{"requests.log.gz": log.String(), "ELBAccessLogTestFile": "Enable AccessLog for ELB: app/web/1f"} {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new("app-logs"), Key: &key, Body: strings.NewReader(content)})
		harness.Must(t, err)
		harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: fmt.Sprintf(`{"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put",`+
			`"s3":{"bucket":{"name":"app-logs"},"object":{"key":%q,"size":%d}}}]}`, key, len(content))}))
	}
	writeFile(t, filepath.Join(dir, "requests.yaml"), []byte(recipe["yaml"]))
	harness.Bash(t, dir, strings.TrimSpace(recipe["sh"])+" --drain", "AWS_ENDPOINT_URL="+q.Endpoint, "AWS_ENDPOINT_URL_S3="+endpoint)

	q.WantLeft(0)
	recipe.wantResult(db, dir)
}

func TestTheIcebergRecipeGivesTheResultThatItShows(t *testing.T) {
	t.Parallel()
	dir, recipe := t.TempDir(), readRecipe(t, "iceberg.md")
	script := exec.CommandContext(t.Context(), findPython(t), "-c", recipe["python"])
	harness.Bash(t, dir, "set -euo pipefail\n"+recipe["sh"], "AWS_ENDPOINT_URL="+harness.Embedded(t).Endpoint)

	script.Dir, script.Stderr = dir, t.Output()
	if got, err := script.Output(); err != nil || string(got) != recipe["text"] {
		t.Errorf("the script gave %v:\n%s\nThe manual shows:\n%s", err, got, recipe["text"])
	}
}
