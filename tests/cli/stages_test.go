package cli_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	harness.Must(t, err)
	harness.Must(t, w.Close())
	return out.String()
}

func TestTheStageRecipesDoTheirJobs(t *testing.T) {
	t.Parallel()
	blocks := slices.Concat(readManual(t, "recipes/s3-logs.md").blocks, readManual(t, "recipes/mask-fields.md").blocks)
	for _, c := range []struct {
		recipe, queue, bucket, folder string
		objects, bodies               []string
		want                          []string // a part of each document
		hidden                        []string
	}{
		{
			recipe: "capture trail", queue: "trail", bucket: "org-trail", folder: "events",
			objects: []string{
				gzipped(t, `{"Records":[{"eventVersion":"1.11","eventID":"a","eventTime":"2026-03-01T10:00:00Z"},{"eventVersion":"1.11","eventID":"b","eventTime":"2026-03-01T11:00:00Z"}]}`),
				gzipped(t, `{"digestS3Bucket":"org-trail","logFiles":[]}`),
			},
			bodies: []string{`{"Service":"Amazon S3","Event":"s3:TestEvent","Time":"2026-03-01T10:00:00.000Z","Bucket":"org-trail","RequestId":"r","HostId":"h"}`},
			want:   []string{`"key":"a"`, `"time":"2026-03-01T11:00:00Z"`},
		},
		{
			recipe: "capture batches", queue: "batches", folder: "readings",
			want: []string{`{"reading":1,`, `{"reading":2,`}, // the recipe sends its own message
		},
		{
			recipe: "capture --config masking.yaml", queue: "signups", folder: "masked",
			bodies: []string{`{"n":1,"email":"abc","card":"4111-1111"}`, `{"n":2,"test":true}`, `{"n":3}`},
			want:   []string{`"email":"990c2fea2fade38c9982b54030d9b71747a79060de2610b47202ddfc53f14b0e"`, `{"n":3,`},
			hidden: []string{"4111-1111", `"abc"`},
		},
	} {
		t.Run(c.queue, func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			r.env = append(r.env, "MASK_KEY=secret-of-sixteen-bytes")
			for i, content := range c.objects {
				_, err := r.buckets.PutObject(c.bucket, fmt.Sprint("a b/", i), map[string]string{}, strings.NewReader(content), int64(len(content)), nil)
				harness.Must(t, err)
				c.bodies = append(c.bodies, fmt.Sprintf(`{"Records":[{"eventVersion":"2.1","eventSource":"aws:s3","eventName":"ObjectCreated:Put",`+
					`"s3":{"bucket":{"name":%q},"object":{"key":"a+b/%d","size":%d}}}]}`, c.bucket, i, len(content)))
			}
			for _, body := range c.bodies {
				harness.Must(t, r.sqs.Local.Send(c.queue, localsqs.Message{Body: body}))
			}
			for _, b := range blocks {
				if b.saveAs != "" {
					r.save(b.saveAs, b.text)
				}
			}

			r.run(blocks[slices.IndexFunc(blocks, func(b block) bool { return strings.Contains(b.text, c.recipe) })].script(t))

			stored := harness.Bash(t, r.dir, "find "+c.folder+" -name '*.jsonl' -exec cat {} +")
			harness.WantText(t, stored, c.want...)
			if strings.Count(stored, "\n") != len(c.want) || slices.ContainsFunc(c.hidden, func(text string) bool { return strings.Contains(stored, text) }) {
				t.Errorf("want %d documents without %q, got:\n%s", len(c.want), c.hidden, stored)
			}
			r.sqs.FindQueue(c.queue).WantLeft(0)
		})
	}
}

func TestMistakesInStagesAreUsageErrors(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	config := harness.WriteConfig(t, "bindings:\n  - queueUrl: orders\n    transform: |\n      .a\n      | .b ]\n")
	for want, flags := range map[string][]string{
		"--filter .*line 1":                        {"--filter", ".a =="},
		"--transform .*nothing":                    {"--transform", "nothing(1)"},
		"--key .*line 1":                           {"--key", ".a]"},
		"--time .*line 1":                          {"--time", "{"},
		`:3: bindings\[0\].transform .*line 2`:     {"--config", config},
		"--split must be one of":                   {"--split", "Records"},
		`--decode takes .*"rar"`:                   {"--decode", "base64,rar"},
		"--payload-bucket is required .* s3-event": {"--unwrap", "s3-event"},
		"--transform .*only once":                  {"--transform", "del(.a)", "--transform", "del(.b)"},
		"--transform .*is empty":                   {"--transform", ""},
		"--sink forwards each message":             {"--transform", "del(.a)", "--sink", "sqs:other"},
	} {
		stderr := s.SourceSQS(append([]string{"capture", "orders", "--sink", "-"}, flags...)...).Run(t).WantStatus(2).Stderr
		if !regexp.MustCompile(want).MatchString(stderr) {
			t.Errorf("%q: want %s in %s", flags, want, stderr)
		}
	}
	if calls := s.Local.Requests(); len(calls) > 0 {
		t.Errorf("the server was called: %v", calls)
	}
}

func TestAnExpressionSurvivesLoading(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(1)
	config := harness.WriteConfig(t, "bindings:\n  - queueUrl: orders\n    filter: true\n    key: .inf\n    transform: |\n      %s\n",
		`"${SALT}" as $x | {inf: "\($x) $${y} #", $x} # a comment`)
	result := q.SourceSQS("capture", "--config", config, "--sink", "-", "--max-messages", "1").WithEnv("SALT=pepper").Run(t).WantStatus(0)
	harness.WantText(t, result.Stdout, `"x":"pepper"`, `"key":"pepper ${y} #"`)
}

func TestThePolicyAllowsReadingAnnouncedObjects(t *testing.T) {
	t.Parallel()
	policy := harness.SourceSQS("validate", "--policy", "arn:aws:sqs:us-east-1:123456789012:trail", "--unwrap", "s3-event", "--payload-bucket", "org-trail")
	harness.WantText(t, policy.Run(t).WantStatus(0).Stdout,
		`"s3:GetObject"`, `"s3:GetObjectVersion"`, `"s3:ListBucket"`, `"arn:aws:s3:::org-trail/*"`, `"arn:aws:s3:::org-trail"`)
}

func TestStagesHaveMetrics(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("batches")
	harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: `[{"id":1},{"id":2},{"id":0},{}]`}, localsqs.Message{Body: `[]`}))
	w := q.SourceSQS("capture", q.URL, "--sink", "file:"+t.TempDir(), "--dlq", "file:"+t.TempDir(), "--split", "json", "--filter", ".id != 0", "--key", ".id").Watch(t)
	w.Await(harness.Samples{
		`documents_produced_total{queue="batches"}`:                         2,
		`documents_filtered_total{queue="batches"}`:                         1,
		`documents_rejected_total{queue="batches"}`:                         1,
		`messages_without_documents_total{queue="batches",reason="empty"}`:  1,
		`messages_without_documents_total{queue="batches",reason="folder"}`: 0,
	})
}
