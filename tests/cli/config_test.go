package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestAFlagBeatsTheFileWhichBeatsTheEnvironment(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	inFile, inArguments := s.CreateQueue("in-file").Fill(2), s.CreateQueue("in-arguments").Fill(3)
	var signedFor atomic.Value
	s.Local.Intercept(func(call localsqs.Call) localsqs.Fault {
		signedFor.Store(call.Region)
		return localsqs.Fault{}
	})
	dir := t.TempDir()
	path := harness.WriteConfig(t, "region: eu-west-1\nadvanced:\n  endpoint: ${SQS}\nbindings: [{queueUrl: in-file}]\nsink: file:%s\n", dir)
	run := func(region string, args ...string) harness.Outcome {
		result := harness.SourceSQS(append(args, "--config", path)...).WithEnv("SQS=" + s.Endpoint).Run(t).WantStatus(0)
		if got := signedFor.Load(); got != region {
			t.Errorf("%v signed for %v, want %s", args, got, region)
		}
		return result
	}

	harness.WantText(t, run("eu-west-1", "discover").Stdout, inFile.URL, inArguments.URL)
	if docs := run("eu-west-2", "capture", "in-arguments", "--sink", "-", "--region", "eu-west-2", "--drain").Docs(); len(docs) != 3 {
		t.Errorf("got %d documents, want 3", len(docs))
	}
	inFile.WantLeft(2)
	run("eu-west-1", "capture", "--drain")
	inFile.WantLeft(0)
	if files, _ := filepath.Glob(filepath.Join(dir, "*.jsonl")); len(files) != 1 {
		t.Errorf("the file's sink holds %v, want one file", files)
	}
}

func TestACatalogCapturesOnlyWhatIsEnabled(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	wanted, kept := s.CreateQueue("wanted").Fill(2), s.CreateQueue("kept").Fill(2)
	catalog := func(shardsDisabled bool) string {
		return harness.WriteConfig(t, `captures:
  acmeCo/sqs/source:
    endpoint: {connector: {image: source-sqs, config: {region: us-east-1}}}
    shards: {disable: %t}
    bindings:
      - {resource: {queueUrl: %q}, target: acmeCo/wanted}
      - {resource: {queueUrl: %q}, disable: true}
`, shardsDisabled, wanted.URL, kept.URL)
	}
	capture := func(shardsDisabled bool) harness.Outcome {
		return s.SourceSQS("capture", "--config", catalog(shardsDisabled), "--sink", "-", "--drain").Run(t)
	}

	harness.WantText(t, capture(true).WantStatus(2).Stderr, "no binding that is enabled")
	harness.WantText(t, s.SourceSQS("validate", "--config", catalog(true)).Run(t).WantStatus(2).Stderr, "no binding that is enabled")
	s.SourceSQS("validate", kept.URL, "--config", catalog(true)).Run(t).WantStatus(0)
	wanted.WantLeft(2)
	harness.WantText(t, capture(false).WantStatus(0).Stderr, "Leaving out 1 binding")
	wanted.WantLeft(0)
	kept.WantLeft(2)
}

func TestAWrongFileIsExplainedLineByLine(t *testing.T) {
	t.Parallel()
	path := harness.WriteConfig(t, "regoin: us-east-1\nsink:\n  url: file:out\n  password: %s\n", harness.SecretKey)

	got := harness.SourceSQS("validate", "--config", path).Run(t).WantStatus(2).Stderr

	want := path + ":1: regoin is not a known field: did you mean region?\n" +
		path + ":4: sink.password does not apply to the file sink: remove it\n"
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	path = harness.WriteConfig(t, "sink: {url: file:out, roll_age: 5m}")
	harness.WantText(t, harness.SourceSQS("validate", "--config", path, "--sink", "-").Run(t).WantStatus(2).Stderr, "sink.roll_age does not apply to the stdout sink")
}

func TestValidateReportsEveryFailure(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	notAFolder, dir := "file:"+harness.WriteConfig(t, ""), t.TempDir()

	failed := q.SourceSQS("validate", "two words", "absent", "orders", "missing", "--sink", notAFolder, "--dlq", notAFolder).Run(t).WantStatus(1)
	harness.WantText(t, failed.Stderr, "two words", "absent", "missing", "checking the sink", "checking the dead-letter store")

	passed := q.SourceSQS("validate", "orders", "--sink", "file:"+dir, "--dlq", "file:"+dir).Run(t).WantStatus(0)
	harness.WantText(t, passed.Stdout, "ok  "+q.URL, "ok  sink file:", "ok  dead-letter store file:")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("validate left %v", left)
	}
	q.WantLeft(1)
}

func TestNothingIsReceivedUntilTheSinkIsUsable(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(3)
	var status atomic.Int64
	search := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	t.Cleanup(search.Close)
	capture := q.SourceSQS("capture", "orders", "--sink", "opensearch+"+search.URL+"/orders", "--timeout", "1s")

	status.Store(http.StatusServiceUnavailable)
	harness.WantText(t, capture.Run(t).WantStatus(1).Stderr, "Waiting to start", "gave up after 1s", "503")
	status.Store(http.StatusUnauthorized)
	if stderr := capture.Run(t).WantStatus(1).Stderr; strings.Contains(stderr, "Waiting") || !strings.Contains(stderr, "401") {
		t.Errorf("want a failure at once, got:\n%s", stderr)
	}
	unsound := q.SourceSQS("capture", "orders", "--sink", "file:"+t.TempDir(), "--dlq", "file:"+harness.WriteConfig(t, ""))
	harness.WantText(t, unsound.Run(t).WantStatus(1).LastLine(), "checking the dead-letter store")

	if n := q.Local.Requests()["ReceiveMessage"]; n > 0 {
		t.Errorf("%d receives were made", n)
	}
}

func TestASinkThatIsASourceIsRefusedHoweverItIsSpelt(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	for _, spelling := range []string{q.Name, q.URL, strings.Replace(q.URL, "127.0.0.1", "localhost", 1), q.Attributes()["QueueArn"]} {
		harness.WantText(t, q.SourceSQS("capture", "orders", "--sink", "sqs:"+spelling, "--drain").Run(t).WantStatus(2).Stderr, "is also a source")
	}
	q.WantLeft(1)
}

func TestADrainThatTimesOutOnAFailingSinkFails(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(3)
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	t.Cleanup(down.Close)
	result := q.SourceSQS("capture", "orders", "--sink", down.URL, "--drain", "--timeout", "2s").Run(t).WantStatus(1)
	harness.WantText(t, result.LastLine(), "--timeout ended the drain", "503")
	q.WantLeft(3)
}

func TestDiscoverPrintsAConfigurationThatCaptureTakes(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	wanted, other := s.CreateQueue("orders"), s.CreateQueue("audit").Fill(1)
	for _, format := range []string{"--json=false", "--json"} {
		wanted.Fill(2)
		printed := harness.SourceSQS("discover", "--endpoint", s.Endpoint, "--prefix", "ord", "--print-config", format).Run(t).WantStatus(0).Stdout
		capture := []string{"capture", "--config", harness.WriteConfig(t, "%s", printed), "--drain"}
		harness.WantText(t, printed, s.Endpoint+`"`) // so that the capture needs no --endpoint

		harness.SourceSQS(capture...).Run(t).WantStatus(2) // it has no sink
		if docs := harness.SourceSQS(append(capture, "--sink", "-")...).Run(t).WantStatus(0).Docs(); len(docs) != 2 {
			t.Errorf("got %d documents, want 2, from:\n%s", len(docs), printed)
		}
	}
	other.WantLeft(1)
}

func TestAnInvalidPortInAFlagIsRefusedAtStart(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	for _, c := range []struct{ flag, port, want string }{
		{"--endpoint", "0", "--endpoint has an invalid port"},
		{"--endpoint", "65536", "--endpoint has an invalid port"},
		{"--endpoint", "http", "--endpoint has an invalid port"},
		{"--sink", "0", "--sink has an invalid port"},
		{"--sink", "65536", "--sink has an invalid port"},
		{"--sink", "http", "a number for any port"},
	} {
		result := harness.SourceSQS("capture", "orders", "--endpoint", q.Endpoint, "--sink", "-", "--timeout", "5s", c.flag, "http://127.0.0.1:"+c.port).Run(t)
		harness.WantText(t, result.WantStatus(2).Stderr, c.want)
	}
}
