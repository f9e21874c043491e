package oncall_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/tests/harness"
)

func TestPrintedColumnsCanBePasted(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "orders.jsonl")
	sample := strings.Repeat(`{"orderId":1,"total":1,"card":"SECRET"}`+"\n", 20) + `{"total":1.5,"tags":["a"],"${X}\u001b'":true,"null":"2027-01-01"}` + "\n"
	harness.Must(t, os.WriteFile(path, []byte(sample), 0o600))
	peek := func(flags ...string) string {
		return harness.SourceSQS(append([]string{"peek", "--from", path}, flags...)...).Run(t).WantStatus(0).Stdout
	}

	printed := peek("--print-columns", "--mask", "card=drop")
	const want = `columns:
  x: {type: boolean, from: '."\u0024{X}\u001b\u0027"'}
  "null": date
  order_id: {type: integer, from: '.orderId'}
  tags: list<string>
  total: double
`
	if printed != want {
		t.Errorf("it printed\n%s", printed)
	}
	harness.WantText(t, peek("--print-columns", "--json"), `"columns": {`, `"tags": "list<string>"`, `"from": ".orderId"`)

	config := "bindings: [orders]\nsink:\n  url: file:out\n  format: parquet\n  " + strings.ReplaceAll(printed, "\n", "\n  ")
	harness.WantText(t, peek("--explain", "--config", harness.WriteConfig(t, "%s", config)), "part 0 would be stored")

	harness.SourceSQS("peek", "--from", path, "--print-columns", "--filter", "false").Run(t).WantStatus(1)
	harness.SourceSQS("peek", "--from", path, "--print-columns", "--explain").Run(t).WantStatus(2)
}

func TestFieldsThatShowNoTypeAreNamed(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "orders.jsonl")
	harness.Must(t, os.WriteFile(path, []byte(`{"n":null,"coupon":null,"tags":[]}`+"\n"+`{"n":1}`+"\n"), 0o600))
	result := harness.SourceSQS("peek", "--from", path, "--print-columns").Run(t).WantStatus(0)
	harness.WantText(t, result.Stderr, "only null or []", "coupon", "tags")
	if result.Stdout != "columns:\n  \"n\": double\n" {
		t.Errorf("it printed\n%s", result.Stdout)
	}
}
