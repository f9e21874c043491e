package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"source-sqs/internal/sqs/localsqs"
)

func TestDemoIgnoresAWSSettings(t *testing.T) {
	t.Parallel()
	users := embedded(t)

	result := users.sourceSQS("demo").
		withEnv("AWS_ENDPOINT_URL_SQS="+users.endpoint, "AWS_PROFILE=missing", "AWS_USE_FIPS_ENDPOINT=true").
		run(t).wantStatus(0)

	if docs := result.docs(); len(docs) != 6 {
		t.Errorf("got %d documents, want 6", len(docs))
	}
	wantText(t, result.stderr, "p50", "p99", "orders is empty", "payments.fifo is empty")
	if calls := users.local.Requests(); len(calls) > 0 {
		t.Errorf("the user's own server was called: %v", calls)
	}
}

func TestASummaryHasItsFiguresWheneverLogsAreJSON(t *testing.T) {
	t.Parallel()
	wantText(t, sourceSQS("demo", "--json").run(t).wantStatus(0).stderr, `"captured":6`)
	wantText(t, sourceSQS("demo").withEnv("LOG_FORMAT=json").run(t).wantStatus(0).stderr, `"captured":6`)
}

func TestValidateWarnsAndConsumesNothing(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	dead := s.createQueue("dead")
	q := s.createQueue("orders",
		fmt.Sprintf(`RedrivePolicy={"deadLetterTargetArn":%q,"maxReceiveCount":1}`, dead.attributes()["QueueArn"])).fill(5)

	all := s.sourceSQS("validate").run(t).wantStatus(0)
	wantText(t, all.stdout, "ok  "+dead.url, "ok  "+q.url)
	wantText(t, all.stderr, "maxReceiveCount 1")

	var one struct {
		Bindings []struct{ QueueURL string }
		Warnings []string
	}
	must(t, json.Unmarshal([]byte(s.sourceSQS("validate", "orders", "--json").run(t).wantStatus(0).stdout), &one))
	if len(one.Bindings) != 1 || one.Bindings[0].QueueURL != q.url || len(one.Warnings) != 1 {
		t.Errorf("got %+v, want orders with one warning", one)
	}
	if n := s.local.Requests()["ReceiveMessage"]; n > 0 {
		t.Errorf("%d receives were made", n)
	}
}

func TestSpecKeepsFlowsSchemas(t *testing.T) {
	t.Parallel()
	var schemas struct{ ConfigSchema, ResourceConfigSchema struct{ Title string } }
	must(t, json.Unmarshal([]byte(sourceSQS("spec", "--flow").run(t).wantStatus(0).stdout), &schemas))
	if schemas.ConfigSchema.Title != "Amazon SQS" || schemas.ResourceConfigSchema.Title != "Queue" {
		t.Errorf("got %+v", schemas)
	}
}

func TestDiscoverByPrefix(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	wanted, other := s.createQueue("orders-eu"), s.createQueue("payments")

	listing := sourceSQS("discover", "--endpoint", s.endpoint, "--prefix", "orders-").run(t).wantStatus(0).stdout

	if !strings.Contains(listing, wanted.url) || strings.Contains(listing, other.url) {
		t.Errorf("want only %s in:\n%s", wanted.name, listing)
	}
}

func TestWhereTheRegionComesFrom(t *testing.T) {
	t.Parallel()
	profiles := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(profiles, []byte("[profile work]\nregion = ap-south-1\naws_access_key_id = a\naws_secret_access_key = b\n"), 0o600))

	for _, c := range []struct{ source, variable, args, want string }{
		{"flag", "eu-west-2", "orders --region eu-west-1", "eu-west-1"},
		{"variable", "eu-west-2", "arn:aws:sqs:us-east-1:ACCOUNT:orders", "eu-west-2"},
		{"profile", "", "orders --profile work", "ap-south-1"},
		{"ARN", "", "arn:aws:sqs:eu-north-1:ACCOUNT:orders", "eu-north-1"},
		{"URL", "", "https://sqs.ca-central-1.amazonaws.com/ACCOUNT/orders", "ca-central-1"},
	} {
		t.Run(c.source, func(t *testing.T) {
			t.Parallel()
			q := embedded(t).createQueue("orders")
			account := strings.Split(q.attributes()["QueueArn"], ":")[4]
			q.local.Intercept(func(call localsqs.Call) localsqs.Fault {
				if call.Region != c.want {
					t.Errorf("%s was signed for %q, want %s", call.Action, call.Region, c.want)
				}
				return localsqs.Fault{}
			})
			q.sourceSQS(strings.Fields("validate "+strings.ReplaceAll(c.args, "ACCOUNT", account))...).
				withEnv("AWS_REGION="+c.variable, "AWS_CONFIG_FILE="+profiles).run(t).wantStatus(0)
		})
	}
	t.Run("nowhere", func(t *testing.T) {
		t.Parallel()
		wantText(t, sourceSQS("validate", "orders").withEnv("AWS_REGION=").run(t).wantStatus(1).lastLine(), "--region")
	})
}

func TestLocalNamesTheFileThatItCannotLoad(t *testing.T) {
	t.Parallel()
	broken := filepath.Join(t.TempDir(), "broken.jsonl")
	must(t, os.WriteFile(broken, []byte("not a recording\n"), 0o600))

	for _, path := range []string{broken, broken + ".missing"} {
		wantText(t, sourceSQS("local", "--listen", ":0", "--load", path).run(t).wantStatus(1).lastLine(), path)
	}
}

func TestFlowIsToldEveryMistakeAndNoSecret(t *testing.T) {
	t.Parallel()
	inEachCodec(t, func(t *testing.T, c codec) {
		flow := startFlow(t, c)
		flow.send(flowRequest{Discover: &flowCapture{
			Config: json.RawMessage(`{"regoin":"us-east-1","credentials":{"aws_secret_access_key":"` + secretKey + `"}}`),
		}})

		wantText(t, flow.finish().wantStatus(1).flowError(), "regoin", "aws_access_key_id")
	})
}
