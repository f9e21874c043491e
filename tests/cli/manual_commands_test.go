package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/tests/harness"
	"source-sqs/tests/kafkatest"
)

// notRun holds how each command of the manual that this test cannot run begins, and why it cannot.
var notRun = map[string]string{
	"bash .ci/":       "CI runs it, and it runs this test",
	"docker ":         "it needs a daemon; .ci/image does the same with buildah",
	"go install .":    "it writes outside the test; .ci/release runs it",
	"go run ./tests/": "it takes minutes",
	"go test ":        "it runs this test, or takes minutes",
	"goreleaser ":     "it takes minutes; .ci/release runs it",
	"kubectl ":        "it needs a cluster",
}

// testedElsewhere holds the pages whose commands TestTheManualsCommandsRun leaves to another test.
var testedElsewhere = []string{
	"docs/tutorial.md",           // it needs one shell for the whole page
	"docs/recipes/postgresql.md", // it needs a server
	"docs/recipes/changes.md",    // it needs a server
	"docs/reference/commands.md", // it repeats the help texts
}

// prelude makes any failure end a script, and has a capture drain where a reader would press Ctrl-C.
// A job in the background takes the place of its subshell, so that kill reaches it.
const prelude = `set -euo pipefail
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
source-sqs() {
	case ${1-} in
	capture) command source-sqs "$@" --drain ;;
	local) exec source-sqs "$@" ;;
	*) command source-sqs "$@" ;;
	esac
}
`

var (
	looksLikeCommand = regexp.MustCompile(`(?m)^\s*(\$ |(source-sqs|go|docker) [a-z-])`)
	leadingVariables = regexp.MustCompile(`^\s*(\w+=\S+ )*`) // and the indentation of a list
	urlHost          = regexp.MustCompile(`(?:https?|postgres|kafka|tls)://(?:[^/@\s]*@)?([^/:\s]+)`)
	otherProgram     = regexp.MustCompile(`\b(curl|jq) `)
)

func TestTheManualsCommandsRun(t *testing.T) {
	inEachPage(t, func(t *testing.T, p page) {
		if slices.Contains(testedElsewhere, p.name()) {
			return
		}
		if slices.ContainsFunc(p.blocks, func(b block) bool { return b.script(t) != "" }) {
			newReader(t).follow(p)
		}
	})
}

func TestThePostgreSQLRecipeKeepsTheLatestState(t *testing.T) {
	t.Parallel()
	db := harness.NewPostgres(t)
	r := newReader(t, "postgres://capture@db.example.com/shop?table=orders&sslmode=verify-full", db.URL.String()+"&table=orders")

	r.follow(readManual(t, "recipes/postgresql.md"))

	if got := db.Strings("SELECT total::text FROM orders"); !slices.Equal(got, []string{"25.00"}) {
		t.Errorf("the totals are %q, want one of 25", got)
	}
}

func TestTheRecipeForSeveralSinksRoutesAsItSays(t *testing.T) {
	t.Parallel()
	r := newReader(t)

	r.follow(readManual(t, "recipes/several-sinks.md"))

	harness.WantText(t, harness.Bash(t, r.dir, "cat archive/*.jsonl"), `{"order":1,"status":"paid","card"`, `{"order":2,`)
	if paid := harness.Bash(t, r.dir, "cat paid/*.jsonl"); !strings.HasPrefix(paid, `{"order":1,"status":"paid","_meta"`) || strings.Count(paid, "\n") != 1 {
		t.Errorf("want only order 1 without its card, got:\n%s", paid)
	}
}

func TestTheReplayRecipeLeavesTheConfiguredQueueAlone(t *testing.T) {
	t.Parallel()
	blocks := readManual(t, "recipes/snapshot-test.md").blocks
	recipe := blocks[slices.IndexFunc(blocks, func(b block) bool { return strings.Contains(b.text, "--load recording.jsonl") })].script(t)
	live, dir := harness.Embedded(t).CreateQueue("orders").Fill(3), t.TempDir()
	live.SourceSQS("record", live.URL, "--output", filepath.Join(dir, "recording.jsonl")).Run(t).WantStatus(0)
	config := harness.WriteConfig(t, "advanced: {endpoint: %q}\nbindings: [{queueUrl: %q}]\n", live.Endpoint, live.URL)

	recipe = strings.NewReplacer("source-sqs capture ", "source-sqs capture --config "+config+" ", "127.0.0.1:9325", harness.FreeAddress(t)).Replace(recipe)
	replayed := harness.Bash(t, dir, prelude+recipe+"cat got.jsonl", "AWS_ENDPOINT_URL_SQS="+live.Endpoint)

	live.WantLeft(3)
	if n := strings.Count(replayed, `"_meta"`); n != 3 {
		t.Errorf("%d documents were replayed, want 3", n)
	}
}

// script returns those of a block's commands that can be run.
func (b block) script(t *testing.T) (script string) {
	if b.language != "sh" && b.language != "console" {
		if looksLikeCommand.MatchString(b.text) {
			t.Errorf("a block of commands must be sh or console:\n%s", b.text)
		}
		return ""
	}
	for line := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", "")) {
		line, prompted := strings.CutPrefix(line, "$ ")
		runs := prompted || b.language == "sh"
		for start := range notRun {
			runs = runs && !strings.HasPrefix(leadingVariables.ReplaceAllString(line, ""), start)
		}
		if runs {
			script += line
		}
	}
	return script
}

// A reader follows one page from top to bottom, in a folder and an account of their own.
type reader struct {
	t        *testing.T
	dir      string
	env      []string
	sqs      *harness.Server
	buckets  *s3mem.Backend
	queues   []*harness.Queue
	standIns *strings.Replacer
}

// newReader takes further stand-ins as pairs of old and new text.
func newReader(t *testing.T, standIns ...string) *reader {
	sqs := harness.Embedded(t)
	for _, name := range []string{"trail", "logs", "batches", "signups", "exports"} { // the test of each recipe fills its own
		sqs.CreateQueue(name)
	}
	buckets := s3mem.New()
	for _, name := range []string{"lake", "letters", "order-payloads", "org-trail", "app-logs"} {
		harness.Must(t, buckets.CreateBucket(name))
	}
	s3, _ := harness.ServeWithOutages(t, gofakes3.New(buckets).Server())
	search, _ := harness.ServeWithOutages(t, http.HandlerFunc(acceptBulk))
	agent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(agent.Close)
	running := sqs.SourceSQS("capture", sqs.CreateQueue("watched").URL, "--sink", "-").Watch(t)
	running.AwaitReadiness("200 ok")

	r := &reader{
		t: t, dir: t.TempDir(), sqs: sqs, buckets: buckets,
		env:    []string{"AWS_ENDPOINT_URL=" + sqs.Endpoint, "AWS_ENDPOINT_URL_S3=" + s3, "DD_TRACE_AGENT_URL=" + agent.URL, "MASK_KEY=" + strings.Repeat("k", 32)},
		queues: []*harness.Queue{sqs.CreateQueue("orders"), sqs.CreateQueue("events"), sqs.CreateQueue("payments.fifo")},
	}
	r.standIns = strings.NewReplacer(append(standIns,
		"go run . ", "source-sqs ",
		"https://sqs.us-east-1.amazonaws.com/123456789012/orders", r.queues[0].URL,
		"https://sqs.eu-west-1.amazonaws.com/123456789012/orders", r.queues[0].URL,
		"https://search.example.com", search,
		"https://ingest.example.com", search,
		"http://127.0.0.1:9090", running.URL,
		"kafka://localhost:9092/orders", kafkatest.Start(t, "orders").URL("orders"),
		"127.0.0.1:9325", harness.FreeAddress(t),
	)...)
	r.save("orders.jsonl", "{\"id\":1}\n{\"id\":2}\n")
	r.save("payments.json", `[{"customer":{"id":1}},{"customer":{"id":2}}]`)
	return r
}

// acceptBulk is an OpenSearch that stores everything.
func acceptBulk(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // from memory
	var items []string
	for line := range bytes.Lines(body) {
		switch {
		case bytes.HasPrefix(line, []byte(`{"index":`)):
		case bytes.HasPrefix(line, []byte(`{"delete":`)):
			items = append(items, `{"delete":{"status":404}}`)
		default:
			items = append(items, `{"index":{"status":201}}`)
		}
	}
	_, _ = fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(items, ","))
}

func (r *reader) save(name, text string) {
	harness.Must(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

// localize puts stand-ins in place of the manual's servers, and refuses text that names any other.
func (r *reader) localize(text string) string {
	text = r.standIns.Replace(text)
	for _, found := range urlHost.FindAllStringSubmatch(text, -1) {
		if found[1] != "127.0.0.1" {
			r.t.Fatalf("%s has no stand-in:\n%s", found[1], text)
		}
	}
	return text
}

// follow saves the page's files and runs its commands, in order.
func (r *reader) follow(p page) {
	for _, b := range p.blocks {
		if script := b.script(r.t); script != "" {
			r.run(script)
		} else if b.saveAs != "" {
			r.save(b.saveAs, r.localize(b.text))
		}
	}
}

func (r *reader) run(script string) {
	for _, found := range otherProgram.FindAllStringSubmatch(script, -1) {
		if _, err := exec.LookPath(found[1]); err != nil {
			r.t.Skipf("needs %s on the path", found[1])
		}
	}
	for _, q := range r.queues {
		q.Fill(3)
	}
	harness.Bash(r.t, r.dir, prelude+r.localize(script), r.env...)
}
