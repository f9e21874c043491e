package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func TestWrongUsageShowsAnExample(t *testing.T) {
	t.Parallel()
	const captureExample = "  source-sqs capture orders --sink - --drain >> orders.jsonl"
	for _, c := range []struct{ args, cause, example string }{
		{"captur orders --sink -", `unknown command "captur"; did you mean capture?`, "  source-sqs demo"},
		{"frobnicate", `unknown command "frobnicate"`, "  source-sqs demo"},
		{"help captur", `unknown command "captur"; did you mean capture?`, "  source-sqs help capture"},
		{"help dlq nosuch", `unknown command "nosuch"`, "  source-sqs help capture"},
		{"completion nosuch", `unknown command "nosuch"`, "  source-sqs completion bash"},
		{"--frobnicate", "unknown flag: --frobnicate", "  source-sqs demo"},
		{"--\x1b[2J", `unknown flag: --\x1b[2J`, "  source-sqs demo"},
		{"spec extra", `unexpected argument "extra"`, "  source-sqs spec > schema.json"},
		{"discover --endpoint localhost:4566", "--endpoint must be a URL", "  source-sqs discover --region us-east-1"},
		{"local --listen 9324", "--listen", "  source-sqs local --listen 127.0.0.1:9324"},
		{"capture --sink -", "name at least one queue", captureExample},
		{"capture orders", "--sink is required", captureExample},
		{"capture orders --sink orders.jsonl", "--sink must be", captureExample},
		{"capture orders --sink - --gzip", "--gzip does not apply to the stdout sink", captureExample},
		{"capture orders --sink file:out --dlq sqs:dead", "--dlq must be", captureExample},
		{"capture orders --sink file:out --max-retries -1", "--max-retries must be at least 0", captureExample},
		{"capture orders --sink file:out --pipeline a/b", "--pipeline must be", captureExample},
		{"capture orders --sink - --config=", "--config must name a file", captureExample},
		{"capture orders --sink - --drian", "unknown flag: --drian", captureExample},
		{"capture orders --sink - --max-messages 0", "--max-messages must be 1 or more", captureExample},
		{"capture orders --sink - --timeout 5", "--timeout must be a duration with a unit", captureExample},
		{"capture orders --max-messages 1.5", `--max-messages must be a whole number, not "1.5"`, captureExample},
		{"capture orders --max-messages 99999999999999999999", "--max-messages is out of range", captureExample},
		{"capture orders --drain=yes", "--drain must be true or false", captureExample},
		{`capture orders --unwrap s"ns`, "--unwrap must be a list", captureExample},
		{"capture orders -sink=-", "unknown flag: -sink; did you mean --sink?", captureExample},
		{"capture orders --sink - --timeout -1s", "--timeout must be longer", captureExample},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			result := harness.SourceSQS(strings.Fields(c.args)...).Run(t).WantStatus(2)

			firstLine, _, _ := strings.Cut(result.Stderr, "\n")
			harness.WantText(t, firstLine, c.cause)
			if result.LastLine() != c.example || result.Stdout != "" {
				t.Errorf("stderr ends in %q and stdout is %q, want %q and nothing", result.LastLine(), result.Stdout, c.example)
			}
		})
	}
}

func TestHelpHasExamples(t *testing.T) {
	t.Parallel()
	overview := harness.SourceSQS("--help").Run(t).WantStatus(0).Stdout
	for _, name := range []string{"capture", "demo", "discover", "local", "spec", "validate"} {
		harness.WantText(t, overview, "\n  "+name+" ")
		harness.WantText(t, harness.SourceSQS(name, "--help").Run(t).WantStatus(0).Stdout, "Examples:\n  source-sqs "+name)
		harness.WantText(t, harness.SourceSQS("help", name).Run(t).WantStatus(0).Stdout, "Examples:\n  source-sqs "+name)
	}
}

func TestVersionIsStampedByTheLinker(t *testing.T) {
	t.Parallel()
	harness.WantText(t, harness.SourceSQS("--version").Run(t).WantStatus(0).Stdout, harness.StampedVersion)
}

func TestErrorsQuoteNoPassword(t *testing.T) {
	t.Parallel()
	for _, url := range []string{
		"http://me:hunter2@127.0.0.1/in",
		`opensearch+https://me:hunter2"/,=@hunter2@127.0.0.1/in`,
		"http://me:" + strings.Repeat("hunter2", 30) + "@127.0.0.1",
		"http://hunter2@127.0.0.1",
		"http://127.0.0.1/in?token=hunter2",
		"postgres://127.0.0.1/db?password=hunter2",
		"me:hunter2@127.0.0.1",
	} {
		t.Run(url[:20], func(t *testing.T) {
			t.Parallel()
			for _, line := range []string{
				"URL", "spec URL --json", "capture orders -sink=URL", "capture orders ---sink=URL", "capture orders --sinkURL",
				"capture orders --timeout URL", "capture orders --unwrap=URL", "capture orders --config URL",
				"dlq list file:a URL", "send orders a URL", "send orders --file URL", "local --listen URL",
			} {
				got := harness.SourceSQS(strings.Fields(strings.Replace(line, "URL", url, 1))...).Run(t)
				if got.Status == 0 || strings.Contains(got.Stdout+got.Stderr, "hunter") {
					t.Errorf("%s exited with %d and printed:\n%s", line, got.Status, got.Stderr)
				}
			}
		})
	}
}

func TestJSONCoversMistakesAndTheVersion(t *testing.T) {
	t.Parallel()
	config := harness.WriteConfig(t, "regoin: a\nsnik: b\n")
	for want, args := range map[string][]string{
		"snik":                  {"capture", "--json", "--config", config},
		"--sink is required":    {"capture", "orders", "--json"},
		"unknown flag: --drian": {"capture", "--drian", "--json"},
		"unknown command":       {"captur", "--json=true"},
	} {
		var messages strings.Builder
		for line := range strings.Lines(harness.SourceSQS(args...).Run(t).WantStatus(2).Stderr) {
			var record struct{ Level, Msg string }
			if err := json.Unmarshal([]byte(line), &record); err != nil || record.Level != "error" {
				t.Errorf("%s printed %q", args, line)
			}
			messages.WriteString(record.Msg)
		}
		harness.WantText(t, messages.String(), want)
	}

	var got struct{ Version string }
	harness.Must(t, json.Unmarshal([]byte(harness.SourceSQS("--version", "--json").Run(t).WantStatus(0).Stdout), &got))
	if got.Version != harness.StampedVersion {
		t.Errorf("the version is %q", got.Version)
	}
}

func TestAStageFlagIsCheckedWithoutAQueue(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--filter", "--version", "--objects", "--record-start"} {
		harness.WantText(t, harness.SourceSQS("validate", "--policy", flag, ".a[").Run(t).WantStatus(2).Stderr, "validate: --")
	}
}
