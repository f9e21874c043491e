package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestDemoIgnoresAWSSettings(t *testing.T) {
	t.Parallel()
	users := harness.Embedded(t)

	result := users.SourceSQS("demo").
		WithEnv("AWS_ENDPOINT_URL_SQS="+users.Endpoint, "AWS_PROFILE=missing", "AWS_USE_FIPS_ENDPOINT=true").
		Run(t).WantStatus(0)

	if docs := result.Docs(); len(docs) != 8 {
		t.Errorf("got %d documents, want 8", len(docs))
	}
	harness.WantText(t, result.Stderr, "p50", "p99", "orders is empty", "payments.fifo is empty", "stored 8 documents; filtered out 1")
	if strings.Contains(result.Stderr, "warning") {
		t.Errorf("the demo gave a warning:\n%s", result.Stderr)
	}
	harness.WantText(t, result.Stdout, `"page":"/kettles"`, `"part":2`, `"parent":{"site":"shop"}`)
	if strings.Contains(result.Stdout, "@example.com") || strings.Contains(result.Stdout, "/health") {
		t.Errorf("the stages let something through:\n%s", result.Stdout)
	}
	if calls := users.Local.Requests(); len(calls) > 0 {
		t.Errorf("the user's own server was called: %v", calls)
	}
}

func TestASummaryHasItsFiguresWheneverLogsAreJSON(t *testing.T) {
	t.Parallel()
	harness.WantText(t, harness.SourceSQS("demo", "--json").Run(t).WantStatus(0).Stderr, `"captured":7`, `"documents":8`)
	harness.WantText(t, harness.SourceSQS("demo").WithEnv("LOG_FORMAT=json").Run(t).WantStatus(0).Stderr, `"captured":7`)
}

func TestValidateWarnsAndConsumesNothing(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	dead := s.CreateQueue("dead")
	q := s.CreateQueue("orders",
		fmt.Sprintf(`RedrivePolicy={"deadLetterTargetArn":%q,"maxReceiveCount":1}`, dead.Attributes()["QueueArn"])).Fill(5)

	all := s.SourceSQS("validate").Run(t).WantStatus(0)
	harness.WantText(t, all.Stdout, "ok  "+dead.URL, "ok  "+q.URL)
	harness.WantText(t, all.Stderr, "maxReceiveCount 1")

	var one struct {
		Bindings []struct{ QueueURL string }
		Warnings []string
	}
	harness.Must(t, json.Unmarshal([]byte(s.SourceSQS("validate", "orders", "--json").Run(t).WantStatus(0).Stdout), &one))
	if len(one.Bindings) != 1 || one.Bindings[0].QueueURL != q.URL || len(one.Warnings) != 1 {
		t.Errorf("got %+v, want orders with one warning", one)
	}
	if n := s.Local.Requests()["ReceiveMessage"]; n > 0 {
		t.Errorf("%d receives were made", n)
	}
}

func TestSpecKeepsFlowsSchemas(t *testing.T) {
	t.Parallel()
	var schemas struct{ ConfigSchema, ResourceConfigSchema struct{ Title string } }
	harness.Must(t, json.Unmarshal([]byte(harness.SourceSQS("spec", "--flow").Run(t).WantStatus(0).Stdout), &schemas))
	if schemas.ConfigSchema.Title != "Amazon SQS" || schemas.ResourceConfigSchema.Title != "Queue" {
		t.Errorf("got %+v", schemas)
	}
}

func TestDiscoverByPrefix(t *testing.T) {
	t.Parallel()
	s := harness.Embedded(t)
	wanted, other := s.CreateQueue("orders-eu"), s.CreateQueue("payments")

	listing := harness.SourceSQS("discover", "--endpoint", s.Endpoint, "--prefix", "orders-").Run(t).WantStatus(0).Stdout

	if !strings.Contains(listing, wanted.URL) || strings.Contains(listing, other.URL) {
		t.Errorf("want only %s in:\n%s", wanted.Name, listing)
	}
}

func TestWhereTheRegionComesFrom(t *testing.T) {
	t.Parallel()
	profiles := filepath.Join(t.TempDir(), "config")
	harness.Must(t, os.WriteFile(profiles, []byte("[profile work]\nregion = ap-south-1\naws_access_key_id = a\naws_secret_access_key = b\n"), 0o600))

	for _, c := range []struct{ source, variable, args, want string }{
		{"flag", "eu-west-2", "orders --region eu-west-1", "eu-west-1"},
		{"variable", "eu-west-2", "orders", "eu-west-2"},
		{"profile", "", "orders --profile work", "ap-south-1"},
		{"ARN", "", "arn:aws:sqs:eu-north-1:ACCOUNT:orders", "eu-north-1"},
		{"URL", "", "https://sqs.ca-central-1.amazonaws.com/ACCOUNT/orders", "ca-central-1"},
	} {
		t.Run(c.source, func(t *testing.T) {
			t.Parallel()
			server := localsqs.New(localsqs.Options{Region: c.want})
			front := httptest.NewServer(server)
			t.Cleanup(front.Close)
			t.Cleanup(server.Close)
			q := harness.ServerAt(t, front.URL).CreateQueue("orders")
			account := strings.Split(q.Attributes()["QueueArn"], ":")[4]
			server.Intercept(func(call localsqs.Call) localsqs.Fault {
				if call.Region != c.want {
					t.Errorf("%s was signed for %q, want %s", call.Action, call.Region, c.want)
				}
				return localsqs.Fault{}
			})
			q.SourceSQS(strings.Fields("validate "+strings.ReplaceAll(c.args, "ACCOUNT", account))...).
				WithEnv("AWS_REGION="+c.variable, "AWS_CONFIG_FILE="+profiles).Run(t).WantStatus(0)
		})
	}
	t.Run("nowhere", func(t *testing.T) {
		t.Parallel()
		harness.WantText(t, harness.SourceSQS("validate", "orders").WithEnv("AWS_REGION=").Run(t).WantStatus(1).LastLine(), "--region")
	})
}

func TestLocalNamesTheFileThatItCannotLoad(t *testing.T) {
	t.Parallel()
	broken := filepath.Join(t.TempDir(), "broken.jsonl")
	harness.Must(t, os.WriteFile(broken, []byte("not a recording\n"), 0o600))

	for _, path := range []string{broken, broken + ".missing"} {
		harness.WantText(t, harness.SourceSQS("local", "--listen", ":0", "--load", path).Run(t).WantStatus(1).LastLine(), path)
	}
}

func TestFlowIsToldEveryMistakeAndNoSecret(t *testing.T) {
	t.Parallel()
	harness.InEachCodec(t, func(t *testing.T, c harness.Codec) {
		flow := harness.StartFlow(t, c)
		flow.Send(harness.FlowRequest{Discover: &harness.FlowCapture{
			Config: json.RawMessage(`{"regoin":"us-east-1","credentials":{"aws_secret_access_key":"` + harness.SecretKey + `"}}`),
		}})

		harness.WantText(t, flow.Finish().WantStatus(1).FlowError(), "regoin", "aws_access_key_id")
	})
}
