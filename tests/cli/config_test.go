package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"source-sqs/internal/sqs/localsqs"
)

func writeConfig(t *testing.T, format string, args ...any) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

func TestAFlagBeatsTheFileWhichBeatsTheEnvironment(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	inFile, inArguments := s.createQueue("in-file").fill(2), s.createQueue("in-arguments").fill(3)
	var signedFor atomic.Value
	s.local.Intercept(func(call localsqs.Call) localsqs.Fault {
		signedFor.Store(call.Region)
		return localsqs.Fault{}
	})
	dir := t.TempDir()
	path := writeConfig(t, "region: eu-west-1\nadvanced:\n  endpoint: ${SQS}\nbindings: [{queueUrl: in-file}]\nsink: file:%s\n", dir)
	run := func(region string, args ...string) outcome {
		result := sourceSQS(append(args, "--config", path)...).withEnv("SQS=" + s.endpoint).run(t).wantStatus(0)
		if got := signedFor.Load(); got != region {
			t.Errorf("%v signed for %v, want %s", args, got, region)
		}
		return result
	}

	wantText(t, run("eu-west-1", "discover").stdout, inFile.url, inArguments.url)
	if docs := run("eu-west-2", "capture", "in-arguments", "--sink", "-", "--region", "eu-west-2", "--drain").docs(); len(docs) != 3 {
		t.Errorf("got %d documents, want 3", len(docs))
	}
	inFile.wantLeft(2)
	run("eu-west-1", "capture", "--drain")
	inFile.wantLeft(0)
	if files, _ := filepath.Glob(filepath.Join(dir, "*.jsonl")); len(files) != 1 {
		t.Errorf("the file's sink holds %v, want one file", files)
	}
}

func TestACatalogCapturesOnlyWhatIsEnabled(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	wanted, kept := s.createQueue("wanted").fill(2), s.createQueue("kept").fill(2)
	catalog := func(shardsDisabled bool) string {
		return writeConfig(t, `captures:
  acmeCo/sqs/source:
    endpoint: {connector: {image: source-sqs, config: {region: us-east-1}}}
    shards: {disable: %t}
    bindings:
      - {resource: {queueUrl: %q}, target: acmeCo/wanted}
      - {resource: {queueUrl: %q}, disable: true}
`, shardsDisabled, wanted.url, kept.url)
	}
	capture := func(shardsDisabled bool) outcome {
		return s.sourceSQS("capture", "--config", catalog(shardsDisabled), "--sink", "-", "--drain").run(t)
	}

	wantText(t, capture(true).wantStatus(2).stderr, "no binding that is enabled")
	wantText(t, s.sourceSQS("validate", "--config", catalog(true)).run(t).wantStatus(2).stderr, "no binding that is enabled")
	s.sourceSQS("validate", kept.url, "--config", catalog(true)).run(t).wantStatus(0)
	wanted.wantLeft(2)
	wantText(t, capture(false).wantStatus(0).stderr, "Leaving out 1 binding")
	wanted.wantLeft(0)
	kept.wantLeft(2)
}

func TestAWrongFileIsExplainedLineByLine(t *testing.T) {
	t.Parallel()
	path := writeConfig(t, "regoin: us-east-1\nsink:\n  url: file:out\n  password: %s\n", secretKey)

	got := sourceSQS("validate", "--config", path).run(t).wantStatus(2).stderr

	want := path + ":1: regoin is not a known field: did you mean region?\n" +
		path + ":4: sink.password does not apply to the file sink: remove it\n"
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	path = writeConfig(t, "sink: {url: file:out, roll_age: 5m}")
	wantText(t, sourceSQS("validate", "--config", path, "--sink", "-").run(t).wantStatus(2).stderr, "sink.roll_age does not apply to the stdout sink")
}

func TestValidateReportsEveryFailure(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(1)
	notAFolder, dir := "file:"+writeConfig(t, ""), t.TempDir()

	failed := q.sourceSQS("validate", "two words", "absent", "orders", "missing", "--sink", notAFolder, "--dlq", notAFolder).run(t).wantStatus(1)
	wantText(t, failed.stderr, "two words", "absent", "missing", "checking the sink", "checking the dead-letter queue")

	passed := q.sourceSQS("validate", "orders", "--sink", "file:"+dir, "--dlq", "file:"+dir).run(t).wantStatus(0)
	wantText(t, passed.stdout, "ok  "+q.url, "ok  sink file:", "ok  dead-letter queue file:")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("validate left %v", left)
	}
	q.wantLeft(1)
}

func TestNothingIsReceivedUntilTheSinkIsSound(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(3)
	var status atomic.Int64
	search := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	t.Cleanup(search.Close)
	capture := q.sourceSQS("capture", "orders", "--sink", "opensearch+"+search.URL+"/orders", "--timeout", "1s")

	status.Store(http.StatusServiceUnavailable)
	wantText(t, capture.run(t).wantStatus(1).stderr, "Waiting to start", "gave up after 1s", "503")
	status.Store(http.StatusUnauthorized)
	if stderr := capture.run(t).wantStatus(1).stderr; strings.Contains(stderr, "Waiting") || !strings.Contains(stderr, "401") {
		t.Errorf("want a failure at once, got:\n%s", stderr)
	}
	unsound := q.sourceSQS("capture", "orders", "--sink", "file:"+t.TempDir(), "--dlq", "file:"+writeConfig(t, ""))
	wantText(t, unsound.run(t).wantStatus(1).lastLine(), "checking the dead-letter queue")

	if n := q.local.Requests()["ReceiveMessage"]; n > 0 {
		t.Errorf("%d receives were made", n)
	}
}

func TestASinkThatIsASourceIsRefusedHoweverItIsSpelt(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(1)
	for _, spelling := range []string{q.name, q.url, strings.Replace(q.url, "127.0.0.1", "localhost", 1), q.attributes()["QueueArn"]} {
		wantText(t, q.sourceSQS("capture", "orders", "--sink", "sqs:"+spelling, "--drain").run(t).wantStatus(2).stderr, "is also a source")
	}
	q.wantLeft(1)
}

func TestDiscardedDocumentsAreWarnedOf(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders")
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), binary, "capture", "orders", "--sink", "-", "--timeout", "1ms", "--endpoint", q.endpoint)
	cmd.Env, cmd.Stderr = cleanEnvironment(t), &stderr // with no Stdout, it has the null device

	must(t, cmd.Run())

	wantText(t, stderr.String(), "the documents are discarded")
}

func TestADrainThatTimesOutOnAFailingSinkFails(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(3)
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(down.Close)
	result := q.sourceSQS("capture", "orders", "--sink", down.URL, "--drain", "--timeout", "2s").run(t).wantStatus(1)
	wantText(t, result.lastLine(), "--timeout ended the drain", "503")
	q.wantLeft(3)
}

func TestDiscoverPrintsAConfigurationThatCaptureTakes(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	wanted, other := s.createQueue("orders"), s.createQueue("audit").fill(1)
	for _, format := range []string{"--json=false", "--json"} {
		wanted.fill(2)
		printed := sourceSQS("discover", "--endpoint", s.endpoint, "--prefix", "ord", "--print-config", format).run(t).wantStatus(0).stdout
		capture := []string{"capture", "--config", writeConfig(t, "%s", printed), "--drain"}
		wantText(t, printed, s.endpoint+`"`) // so that the capture needs no --endpoint

		sourceSQS(capture...).run(t).wantStatus(2) // it has no sink
		if docs := sourceSQS(append(capture, "--sink", "-")...).run(t).wantStatus(0).docs(); len(docs) != 2 {
			t.Errorf("got %d documents, want 2, from:\n%s", len(docs), printed)
		}
	}
	other.wantLeft(1)
}

func TestAnInvalidPortInAFlagIsRefusedAtStart(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders")
	for _, c := range []struct{ flag, port, want string }{
		{"--endpoint", "0", "--endpoint has an invalid port"},
		{"--endpoint", "65536", "--endpoint has an invalid port"},
		{"--endpoint", "http", "--endpoint has an invalid port"},
		{"--sink", "0", "--sink has an invalid port"},
		{"--sink", "65536", "--sink has an invalid port"},
		{"--sink", "http", "a number for any port"},
	} {
		result := sourceSQS("capture", "orders", "--endpoint", q.endpoint, "--sink", "-", "--timeout", "5s", c.flag, "http://127.0.0.1:"+c.port).run(t)
		wantText(t, result.wantStatus(2).stderr, c.want)
	}
}
