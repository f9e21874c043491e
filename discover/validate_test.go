package discover_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/discover"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/sqs/sqsmodel"
	"source-sqs/spec"
)

func account(t *testing.T, binding spec.Binding) string {
	t.Helper()
	q, err := sqsmodel.ParseURL(binding.QueueURL)
	if err != nil {
		t.Fatal(err)
	}
	return q.Account
}

func TestValidationTouchesNoMessage(t *testing.T) {
	server, bindings := serve(t, localsqs.Options{}, "orders", "orders.fifo")
	if err := server.Send("orders", localsqs.Message{Body: "{}"}); err != nil {
		t.Fatal(err)
	}
	if warnings, err := discover.Validate(t.Context(), server.Client(), bindings); err != nil || warnings != nil {
		t.Errorf("got %q, %v", warnings, err)
	}
	calls, depth := server.Requests(), server.Depth("orders")
	if !maps.Equal(calls, map[string]int{"GetQueueAttributes": 2, "DeleteMessage": 2, "ChangeMessageVisibility": 2}) || depth != (localsqs.Depth{Visible: 1}) {
		t.Errorf("made %v, leaving %+v", calls, depth)
	}
}

func TestEveryFailingQueueIsNamedWithItsCure(t *testing.T) {
	server, bindings := serve(t, localsqs.Options{}, "fine", "hidden", "read-only", "odd-server")
	server.Intercept(func(call localsqs.Call) localsqs.Fault {
		return localsqs.Fault{Error: map[string]string{
			"GetQueueAttributes hidden": "AccessDenied", "DeleteMessage read-only": "AccessDenied", "DeleteMessage odd-server": "500",
		}[call.Action+" "+call.Queue]}
	})
	fine := bindings[0].QueueURL
	for _, url := range []string{fine + "-absent", "https://queue.amazonaws.com/" + account(t, bindings[0]) + "/fine", fine + "-gone", "orders"} {
		bindings = append(bindings, spec.Binding{QueueURL: url})
	}
	_, err := discover.Validate(t.Context(), server.Client(), bindings)
	wantError(t, err, "/hidden", "allow sqs:GetQueueAttributes", "/read-only", "allow sqs:DeleteMessage",
		"/fine-absent", "bindings 1 and 6", "2 more failed: fine-gone, binding 8")
	if strings.Contains(fmt.Sprint(err), "odd-server") {
		t.Errorf("a probe that was not denied counted: %v", err)
	}
}

func TestDeniedVisibilityChangesEarnOneWarning(t *testing.T) {
	server, bindings := serve(t, localsqs.Options{}, "odd-server", "a", "b", "c", "d", "e", "f")
	server.Intercept(func(call localsqs.Call) localsqs.Fault {
		switch {
		case call.Action != "ChangeMessageVisibility":
			return localsqs.Fault{}
		case call.Queue == "odd-server":
			return localsqs.Fault{Error: "500"}
		}
		return localsqs.Fault{Error: "AccessDenied"}
	})
	warnings, err := discover.Validate(t.Context(), server.Client(), bindings)
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "sqs:ChangeMessageVisibility is denied on a, b, c, d and 2 more") {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestAQueueInAnotherRegion(t *testing.T) {
	onAWS := func(o *sqs.Options) { o.BaseEndpoint = nil } // still served in memory
	custom := func(*sqs.Options) {}
	for name, c := range map[string]struct {
		endpoint            func(*sqs.Options)
		serverRegion, queue string
		refused             bool
	}{
		"on AWS":                     {onAWS, "eu-west-1", "orders", true},
		"a namesake answers":         {custom, "us-east-1", "orders", true},
		"nothing answers":            {custom, "us-east-1", "absent", true},
		"the server ignores regions": {custom, "eu-west-1", "orders", false},
	} {
		t.Run(name, func(t *testing.T) {
			server, bindings := serve(t, localsqs.Options{Region: c.serverRegion}, "orders")
			client := server.Client(c.endpoint, func(o *sqs.Options) { o.Region = "us-east-1" })
			url := "https://sqs.eu-west-1.amazonaws.com/" + account(t, bindings[0]) + "/" + c.queue
			_, err := discover.Validate(t.Context(), client, []spec.Binding{{QueueURL: url}})
			if c.refused {
				wantError(t, err, "is in region eu-west-1, but the configured region is us-east-1")
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTooFewDeliveriesAreWarnedOf(t *testing.T) {
	for count, warned := range map[string]bool{`1`: true, `"2"`: true, `3`: false, `"10"`: false} {
		server, dead := serve(t, localsqs.Options{}, "dead")
		policy := fmt.Sprintf(`{"deadLetterTargetArn":"arn:aws:sqs:us-east-1:%s:dead","maxReceiveCount":%s}`, account(t, dead[0]), count)
		binding := create(t, server, "orders", map[string]string{"RedrivePolicy": policy})
		warnings, err := discover.Validate(t.Context(), server.Client(), []spec.Binding{binding})
		if err != nil || strings.Contains(fmt.Sprint(warnings), "/orders has a redrive policy") != warned {
			t.Errorf("maxReceiveCount %s gave %q, %v", count, warnings, err)
		}
	}
}

func TestAnOutageIsWaitedOutOnceForAllQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, bindings := serve(t, localsqs.Options{}, numbered(500)...)
		server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{Hang: true} })
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		_, err := discover.Validate(ctx, server.Client(), bindings)
		if ctx.Err() != nil || strings.Count(fmt.Sprint(err), "sqs:GetQueueAttributes") != 1 {
			t.Errorf("got %v", err)
		}
	})
}

func TestACancelledValidationIsNoPass(t *testing.T) {
	server, bindings := serve(t, localsqs.Options{}, "orders")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server.Intercept(func(call localsqs.Call) localsqs.Fault {
		if call.Action == "DeleteMessage" {
			cancel()
		}
		return localsqs.Fault{}
	})
	if _, err := discover.Validate(ctx, server.Client(), bindings); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkValidate500QueuesAt25ms(b *testing.B) {
	server, bindings := serve(b, localsqs.Options{Latency: 25 * time.Millisecond}, numbered(500)...)
	for b.Loop() {
		if _, err := discover.Validate(b.Context(), server.Client(), bindings); err != nil {
			b.Fatal(err)
		}
	}
}
