package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"source-sqs/tests/harness"
)

// A fixableWebhook rejects message 3 until it is fixed.
type fixableWebhook struct {
	url string

	mu    sync.Mutex
	fixed bool
	lines string
}

func startFixableWebhook(t *testing.T) *fixableWebhook {
	m := new(fixableWebhook)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		defer m.mu.Unlock()
		if !m.fixed && strings.Contains(string(body), `"n":3,`) {
			http.Error(w, "three is odd", http.StatusUnprocessableEntity)
			return
		}
		m.lines += string(body)
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *fixableWebhook) fix() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fixed = true
}

func (m *fixableWebhook) docs(t *testing.T) []harness.Doc {
	m.mu.Lock()
	defer m.mu.Unlock()
	return harness.Outcome{T: t, Stdout: m.lines}.Docs()
}

// withoutAWS is a command with no region and no keys.
func withoutAWS(args ...string) harness.Command {
	return harness.SourceSQS(args...).WithEnv("AWS_REGION=", "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
}

func letterFolder(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, content := range files {
		harness.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return folder
}

func TestDeadLettersInMotoThroughARole(t *testing.T) {
	t.Parallel()
	s, hook, bucket := harness.Moto(t), startFixableWebhook(t), harness.UniqueName("letters")
	q := s.CreateQueue("orders").Fill(6)
	s.CreateBucket(bucket)
	toMoto := harness.ProxyTo(t, s.Endpoint)
	roleOnly := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if signature := r.Header.Get("Authorization"); strings.Contains(signature, "/s3/") && strings.Contains(signature, harness.AccessKey) {
			t.Errorf("%s %s was not signed by the role", r.Method, r.URL)
		}
		toMoto.ServeHTTP(w, r)
	}))
	defer roleOnly.Close()
	config := filepath.Join(letterFolder(t, map[string]string{"c.json": fmt.Sprintf(`{"pipeline":"shop","sink":{"url":%q},"dlq":{
		"bucket":%q,"key_path_prefix":"dlq/%%{yyyy}/%%{MM}","endpoint":%q,"sts_role_arn":"arn:aws:iam::123456789012:role/letters"}}`,
		hook.url, bucket, roleOnly.URL)}), "c.json")

	s.SourceSQS("capture", q.URL, "--config", config, "--drain").Run(t).WantStatus(0)
	q.WantLeft(0)

	var files []struct {
		URL     string
		Letters int
	}
	harness.Must(t, json.Unmarshal([]byte(s.SourceSQS("dlq", "list", "--config", config, "--json").Run(t).WantStatus(0).Stdout), &files))
	if len(files) != 1 || files[0].Letters != 1 {
		t.Fatalf("listed %+v, want one file of one letter", files)
	}
	harness.WantText(t, files[0].URL, "s3://"+bucket+"/dlq/20", "/dlq-v2-shop-http-")
	harness.WantText(t, s.SourceSQS("dlq", "show", files[0].URL).WithEnv("AWS_REGION=").Run(t).WantStatus(0).Stdout, "422", "three is odd", `{"n":3,`)

	replay := s.SourceSQS("dlq", "replay", "--config", config, "--remove")
	harness.WantText(t, replay.Run(t).WantStatus(1).Stderr, "letter 1 of "+files[0].URL, "three is odd")
	hook.fix()
	harness.WantText(t, replay.Run(t).WantStatus(0).Stdout, "Replayed 1 letter from 1 file", "Removed 1 letter and 1 emptied file.")
	q.WantEachOnce(hook.docs(t))
	harness.WantText(t, s.SourceSQS("dlq", "list", "s3://"+bucket).Run(t).WantStatus(0).Stdout, "no dead letters")
}

func TestDeadLettersInAFolderNeedNoAWS(t *testing.T) {
	t.Parallel()
	q, hook, url := harness.Embedded(t).CreateQueue("orders").Fill(6), startFixableWebhook(t), "file:"+filepath.Join(t.TempDir(), "letters")
	q.SourceSQS("capture", q.URL, "--sink", hook.url, "--dlq", url, "--drain").Run(t).WantStatus(0)

	hook.fix()
	withoutAWS("dlq", "replay", url, "--sink", hook.url).Run(t).WantStatus(0)
	q.WantEachOnce(hook.docs(t))

	again := withoutAWS("dlq", "replay", url, "--sink", "-").Run(t).WantStatus(0).Docs()
	if len(again) != 1 || again[0].Text != hook.docs(t)[5].Text {
		t.Errorf("the kept file gave %+v", again)
	}
}

func TestARejectionWithNoDeadLetterStoreNamesTheFix(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(6)
	result := q.SourceSQS("capture", q.URL, "--sink", startFixableWebhook(t).url, "--drain").Run(t).WantStatus(1)
	harness.WantText(t, result.Stderr, "add --dlq", "three is odd")
}

func TestDeadLettersCanBeFixedWithJq(t *testing.T) {
	t.Parallel()
	hook := startFixableWebhook(t)
	folder := letterFolder(t, map[string]string{
		"dlq-v2-a.json": fmt.Sprintf(`[{"failedData":{"message":"%s","document":{"n":3,"a":0}}}]`, strings.Repeat("é", 81)),
	})
	harness.WantText(t, withoutAWS("dlq", "list", "file:"+folder).Run(t).WantStatus(0).Stdout, " "+strings.Repeat("é", 79)+"…\n")

	harness.Bash(t, folder, `set -euo pipefail
		source-sqs dlq show file:. --json | jq -s 'map(.entry | .failedData.document.n = 4)' > fixed.json
		source-sqs dlq replay file:fixed.json --sink `+hook.url)

	if docs := hook.docs(t); len(docs) != 1 || docs[0].Text != `{"n":4,"a":0}` {
		t.Errorf("the sink has %+v", docs)
	}
	harness.WantText(t, withoutAWS("dlq", "list", "file:"+folder+"/missing").Run(t).WantStatus(1).LastLine(), "missing: file does not exist: check the path")
}

func TestReplayToAQueueSendsTheOriginalOnce(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders.fifo")
	folder := letterFolder(t, map[string]string{"dlq-v2-a.json": `[{"failedData":{"document":{"n":1},"original":{
		"body":{"stringValue":"plain"},"messageGroupId":"g","attributes":[{"name":"k","dataType":"Binary","binaryValue":"/w=="}]}}}]`})
	for range 2 {
		q.SourceSQS("dlq", "replay", "file:"+folder, "--sink", "sqs:"+q.Name).Run(t).WantStatus(0)
	}
	docs := q.Drain()
	if len(docs) != 1 {
		t.Fatalf("the queue held %+v", docs)
	}
	harness.WantText(t, docs[0].Text, `"body":"plain"`, `"messageGroupId":"g"`, `"k":{"dataType":"Binary","binaryValue":"/w=="}`)
}

func TestOnlyStoredLettersAreRemoved(t *testing.T) {
	t.Parallel()
	hook := startFixableWebhook(t)
	folder := letterFolder(t, map[string]string{
		"dlq-v2-broken.json": `[{"failedData":`,
		"dlq-v2-empty.json":  `{"dlqObjects":[]}`,
		"dlq-v2-good.json":   "\uFEFF[\r\n{\"failedData\": {\"document\": {\r\n\"n\": 1\r\n}}}]\r\n",
		"dlq-v2-mixed.json":  `[{"failedData":{"document":{"n":3,"a":0}}},{"failedData":{"document":"{\"n\":2}"}}]`,
		"notes.json":         `[]`,
	})
	listed := withoutAWS("dlq", "list", "file:"+folder).Run(t).WantStatus(1)
	harness.WantText(t, listed.Stdout, "dlq-v2-good.json", "dlq-v2-mixed.json")
	harness.WantText(t, listed.Stderr, "dlq-v2-broken.json cannot be read")

	replayed := withoutAWS("dlq", "replay", "file:"+folder, "--sink", hook.url, "--remove", "--json").Run(t).WantStatus(1)
	harness.WantText(t, replayed.Stdout, `{"files":3,"stored":2,"refused":1,"dropped":0,"removed":2,"unreadable":1,"lettersRemoved":2,"dryRun":false}`)
	left, err := os.ReadDir(folder)
	harness.Must(t, err)
	if got := fmt.Sprint(left); got != "[- dlq-v2-broken.json - dlq-v2-mixed.json - notes.json]" {
		t.Errorf("the folder holds %s", got)
	}
	if docs := hook.docs(t); !slices.ContainsFunc(docs, func(d harness.Doc) bool { return d.Text == `{"n":1}` }) {
		t.Errorf("the edited document is not a compact line among %+v", docs)
	}
}

func TestAStagesLetterFindsItsMessageLaterInTheFile(t *testing.T) {
	t.Parallel()
	const meta = `"_meta":{"queueUrl":"https://sqs.us-east-1.amazonaws.com/123456789012/orders","messageId":"m"}`
	const sample = `{"pluginId":"stages","failedData":{"stage":"split","document":{"body":"sample",` + meta + `}`
	const original = `,"original":{"messageId":"m","body":{"stringValue":"{\"n\":1}\n{\"n\":2}"}}`
	folder := letterFolder(t, map[string]string{"dlq-v2-a.json": "\uFEFF[" + sample + "}},\r\n" + sample + original + "}}]"})
	config := harness.WriteConfig(t, "bindings: [{queueUrl: orders, split: lines}]")

	docs := withoutAWS("dlq", "replay", "file:"+folder, "--config", config, "--sink", "-").Run(t).WantStatus(0).Docs()
	if len(docs) != 2 || docs[0].N != 1 || docs[1].N != 2 {
		t.Errorf("got %+v, want each of the message's two parts once", docs)
	}
}

func TestLettersCannotDriveATerminal(t *testing.T) {
	t.Parallel()
	const text = `\u001b[2J` + "\u009b2J\u007f\u202e\U000e0001"
	url := "file:" + letterFolder(t, map[string]string{
		"dlq-v2-\u009b.json":  fmt.Sprintf(`[{"pluginId":"%s","failedData":{"message":"%[1]s","document":{"a":"%[1]s"}}}]`, text),
		"dlq-v2-\u009b2.json": "\u009b",
	})
	for _, args := range [][]string{{"list"}, {"show"}, {"list", "--json"}, {"show", "--json"}} {
		got := withoutAWS(append([]string{"dlq", args[0], url}, args[1:]...)...).Run(t).WantStatus(1)
		harness.WantText(t, got.Stdout, `\u009b2J`)
		if strings.ContainsFunc(got.Stdout+got.Stderr, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("%s printed %q and %q", args, got.Stdout, got.Stderr)
		}
		if len(args) > 1 && !json.Valid([]byte(got.Stdout)) {
			t.Errorf("%s printed %q, which is not JSON", args, got.Stdout)
		}
	}
}

func TestDLQUsage(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"list":                                "say where the dead letters are",
		"lst":                                 "did you mean list",
		"show letters":                        "must be s3://BUCKET/PREFIX or file:DIR",
		"show file:a file:b":                  "unexpected argument",
		"list s3://letters/%{mm}":             "finest unit",
		"replay file:a":                       "--sink is required",
		"replay file:a --sink - --dlq file:b": "unknown flag: --dlq",
	} {
		harness.WantText(t, withoutAWS(strings.Fields("dlq "+args)...).Run(t).WantStatus(2).Stderr, want)
	}
}

func TestShowEndsQuietlyWhenItsReaderLeaves(t *testing.T) {
	t.Parallel()
	letter := `{"pluginId":"http","failedData":{"document":{"a":"` + strings.Repeat("x", 1000) + `"}}}`
	folder := letterFolder(t, map[string]string{"dlq-v2-a.json": "[" + strings.Repeat(letter+",", 400) + letter + "]"}) // more than a pipe holds
	p := withoutAWS("dlq", "show", folder, "--json").Start(t)
	harness.Must(t, p.StdoutPipe.Close())
	if log := p.Wait().WantStatus(0).Stderr; log != "" {
		t.Errorf("got %s", log)
	}
}
