package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"source-sqs/tests/harness"
)

func TestACommonSlipIsAnsweredWithItsFix(t *testing.T) {
	t.Parallel()
	documents := filepath.Join(t.TempDir(), "orders.jsonl")
	harness.Must(t, os.WriteFile(documents, []byte(`{"error":{"type":"late"}}`+"\n"), 0o600))
	named := harness.WriteConfig(t, `sinks: [{name: lake, url: "-"}]`)
	for want, c := range map[string]struct {
		args   []string
		status int
	}{
		`write .placed_at for a field, or "placed_at" for text`: {[]string{"peek", "--from", documents, "--count-by", "placed_at"}, 2},
		"write .error":                          {[]string{"peek", "--from", documents, "--count-by", "error.type"}, 2},
		"did you mean .error.type?":             {[]string{"peek", "--from", documents, "--count-by", ".eror.type"}, 0},
		"did you mean --count-by?":              {[]string{"peek", "orders", "--countby", ".a"}, 2},
		"did you mean --sink?":                  {[]string{"replay", "file:a", "--to", "orders"}, 2},
		"--filter is a constant":                {[]string{"redrive", "dead", "--filter", `"late"`}, 2},
		"the key of orders is a constant":       {[]string{"validate", "orders", "--key", `"id"`, "--sink", "postgres://127.0.0.1/shop"}, 2},
		"There are no dead letters":             {[]string{"dlq", "show", t.TempDir()}, 0},
		"did you mean --remove?":                {[]string{"dlq", "replay", "file:a", "--delete"}, 2},
		"such as sqs: before a queue":           {[]string{"capture", "orders", "--sink", "copy"}, 2},
		"no file or folder that exists":         {[]string{"replay", "missing.json", "--sink", "-"}, 2},
		"for a list, write sinks":               {[]string{"validate", "--config", harness.WriteConfig(t, `sink: [{url: "-"}]`)}, 2},
		"put --config before it":                {[]string{"capture", "1.yaml"}, 2},
		"did you mean queueUrl?":                {[]string{"capture", "--config", harness.WriteConfig(t, "bindings: [{queue: orders}]")}, 2},
		`give the url that the sink "lake" has`: {[]string{"dlq", "replay", "file:" + t.TempDir(), "--config", named, "--sink", "lake"}, 2},
	} {
		harness.WantText(t, withoutAWS(c.args...).Run(t).WantStatus(c.status).Stderr, want)
	}
}
