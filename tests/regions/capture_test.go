package regions_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestEachBindingIsReadInItsRegionWithItsRole(t *testing.T) {
	w := newWorld(t)
	w.requireRole()
	read := []*harness.Queue{w.us.CreateQueue("orders").Fill(3), w.eu.CreateQueue("payments").Fill(3), w.eu.CreateQueue("audit-1").Fill(3)}
	namesakes := []*harness.Queue{w.eu.CreateQueue("orders").Fill(1), w.us.CreateQueue("payments").Fill(1), w.us.CreateQueue("audit-1").Fill(1)}
	events, copies := w.eu.CreateQueue("events"), w.us.CreateQueue("copies")
	harness.Must(t, w.eu.Local.Send("events", localsqs.Message{Body: `{"bucket":"logs","key":"a.json"}`}))
	config := harness.WriteConfig(t, `
bindings:
  - orders
  - {queueUrl: %q, %s}
  - {queuePrefix: audit-, region: eu-west-1, %[2]s}
  - {queueUrl: events, region: eu-west-1, %[2]s, objects: "{bucket, key}", payloadBuckets: [logs]}
sink: {url: "sqs:copies", format: json}
`, read[1].Attributes()["QueueArn"], "roleArn: "+role+", externalId: "+externalID)

	result := w.SourceSQS("capture", "--config", config, "--drain").Run(t).WantStatus(0)
	for _, q := range append(read, events) {
		q.WantLeft(0)
	}
	for _, q := range namesakes {
		q.WantLeft(1)
	}
	copies.WantLeft(10)
	assumed, objectsRead := w.recorded()
	if !slices.Equal(assumed, []string{externalID}) || len(objectsRead) != 1 {
		t.Fatalf("the role was assumed with %q, and %d objects were read", assumed, len(objectsRead))
	}
	harness.WantText(t, objectsRead[0], roleKeyID)

	validated := w.SourceSQS("validate", "--config", config, "--json").Run(t).WantStatus(0)
	if strings.Contains(result.Stderr+validated.Stdout+validated.Stderr, externalID) {
		t.Error("the external ID was printed")
	}
	policy := []string{"validate", "--config", config, "--policy"}
	caller := w.SourceSQS(policy...).Run(t).WantStatus(0).Stdout
	harness.WantText(t, caller, "sts:AssumeRole", role, "us-east-1:*:orders")
	if strings.Contains(caller, europe) || strings.Contains(caller, "s3:") {
		t.Errorf("the caller has the role's permissions:\n%s", caller)
	}
	harness.WantText(t, w.SourceSQS(append(policy, "--role", role)...).Run(t).WantStatus(0).Stdout,
		"eu-west-1:210987654321:audit-*", ":payments", "arn:aws:s3:::logs/*")
}

const twoRegions = "bindings: [orders, {queueUrl: payments, region: eu-west-1}, {queuePrefix: audit-, region: eu-west-1}]\nsink: '-'\n"

func TestARegionThatHangsAtTheStartJoinsLater(t *testing.T) {
	w := newWorld(t)
	orders, payments, audit := w.us.CreateQueue("orders").Fill(5), w.eu.CreateQueue("payments").Fill(5), w.eu.CreateQueue("audit-1").Fill(5)
	answer := make(chan struct{})
	w.eu.Local.Intercept(func(localsqs.Call) (fault localsqs.Fault) {
		select {
		case <-answer:
		case <-t.Context().Done():
		}
		return fault
	})
	p := w.SourceSQS("capture", "--config", harness.WriteConfig(t, twoRegions)).Start(t)
	p.ReadDocs(5)
	orders.AwaitDepth(harness.Depth{})
	close(answer)
	p.ReadDocs(10)
	payments.AwaitDepth(harness.Depth{})
	audit.AwaitDepth(harness.Depth{})
	p.Signal(syscall.SIGTERM)
	harness.WantText(t, p.Finish().WantStatus(0).Stderr, "has not answered")
}

func TestADrainFailsForARegionThatStaysDown(t *testing.T) {
	w := newWorld(t)
	orders := w.us.CreateQueue("orders").Fill(5)
	w.eu.Fail("", localsqs.Fault{Error: "503"})
	result := w.SourceSQS("capture", "--config", harness.WriteConfig(t, twoRegions), "--drain").Run(t).WantStatus(1)
	orders.WantLeft(0)
	harness.WantText(t, result.LastLine(), "payments")
}

func TestMistakesStopTheStart(t *testing.T) {
	w := newWorld(t)
	orders, payments := w.us.CreateQueue("orders").Fill(1), w.eu.CreateQueue("payments").Fill(1)
	arn := payments.Attributes()["QueueArn"]
	for _, c := range []struct{ rest, env, want string }{
		{"{queueUrl: missing, region: eu-west-1}]\nsink: '-'", "", "missing"},
		{"{queueUrl: '" + arn + "', region: us-east-1}]\nsink: '-'", "", "is not the region that the queue's URL or ARN names"},
		{"{queueUrl: payments, externalId: " + externalID + "}]\nsink: '-'", "", "needs roleArn"},
		{"{queueUrl: payments, region: eu-west-1}]\nsink: '-'", "AWS_REGION=", "the region of orders is not known"},
		{"{queueUrl: payments, region: eu-west-1}]\nsink: 'sqs:" + arn + "'", "", "is also a source"},
		{"{queueUrl: orders, name: again, roleArn: " + role + "}]\nsink: '-'", "", "two bindings with different roles"},
		{"{queueUrl: '" + strings.Replace(orders.Attributes()["QueueArn"], harness.Region, "ap-south-1", 1) + "', name: asia}]\nsink: '-'", "", "the endpoint answers for"},
	} {
		result := w.SourceSQS("capture", "--drain", "--config", harness.WriteConfig(t, "bindings: [orders, %s\n", c.rest)).WithEnv(strings.Fields(c.env)...).Run(t)
		harness.WantText(t, result.Stderr, c.want)
		orders.WantLeft(1)
		payments.WantLeft(1)
	}
}

func TestNamesakesInTwoRegionsAndTwoAccounts(t *testing.T) {
	t.Parallel()
	here := harness.Moto(t)
	other := harness.Moto(t)
	queues := map[string]*harness.Queue{
		"us":       here.CreateQueue("orders").Fill(2),
		"eu":       inRegion(here, europe).CreateQueue("orders").Fill(3),
		"other-eu": inRegion(other, europe).CreateQueue("orders").Fill(4),
	}
	untouched := other.CreateQueue("orders").Fill(1)
	endpoint := withRole(t, here, other)
	config := harness.WriteConfig(t, `
bindings:
  - {queueUrl: orders, name: us}
  - {queueUrl: %q, name: eu}
  - {queueUrl: orders, name: other-eu, region: eu-west-1, roleArn: "arn:aws:iam::%s:role/reader"}
sink: "-"
`, queues["eu"].Attributes()["QueueArn"], strings.Split(untouched.Attributes()["QueueArn"], ":")[4])

	result := endpoint.SourceSQS("capture", "--config", config, "--drain").Run(t).WantStatus(0)
	for name, q := range queues {
		q.WantLeft(0)
		if got := strings.Count(result.Stdout, `"`+name+`"`); got != q.Sent {
			t.Errorf("%d documents are named %s, want %d", got, name, q.Sent)
		}
	}
	untouched.WantLeft(1)
}

// withRole is an endpoint on which the tests' own keys reach one account of moto, and those that its STS issues reach another.
func withRole(t *testing.T, own, assumed *harness.Server) *harness.Server {
	toOwn, toAssumed := harness.ProxyTo(t, own.Endpoint), harness.ProxyTo(t, assumed.Endpoint)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Amz-Security-Token") == "" {
			toOwn.ServeHTTP(w, r)
		} else {
			toAssumed.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return harness.ServerAt(t, front.URL)
}
