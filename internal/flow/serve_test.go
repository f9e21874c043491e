package flow

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"source-sqs/internal/flow/protocol"
	"source-sqs/internal/localsqs"
	"source-sqs/internal/logging"
)

// An account is an SQS server, with a configuration for it.
type account struct {
	*localsqs.Server
	endpoint string
	urls     []string
}

func newAccount(t *testing.T, queues ...string) *account {
	t.Helper()
	a := &account{Server: localsqs.New(localsqs.Options{})}
	t.Cleanup(a.Close)
	var err error
	if a.endpoint, err = a.Listen(""); err != nil {
		t.Fatal(err)
	}
	for _, name := range queues {
		url, err := a.CreateQueue(name, nil)
		if err != nil {
			t.Fatal(err)
		}
		a.urls = append(a.urls, url)
	}
	return a
}

func (a *account) config(prefix string) string {
	return fmt.Sprintf(`{"region":"us-east-1","credentials":{"auth_type":"AWSAccessKey","aws_access_key_id":"a","aws_secret_access_key":"b"},`+
		`"advanced":{"endpoint":%q,"queuePrefix":%q}}`, a.endpoint, prefix)
}

func (a *account) capture() string {
	var bindings []string
	for _, url := range a.urls {
		bindings = append(bindings, fmt.Sprintf(`{"resourceConfig":{"queueUrl":%q}}`, url))
	}
	return fmt.Sprintf(`{"config":%s,"bindings":[%s]}`, a.config(""), strings.Join(bindings, ","))
}

func (a *account) open() string { return `{"open":{"capture":` + a.capture() + `}}` }

func options(t *testing.T, in io.Reader, out io.Writer) Options {
	return Options{In: in, Out: out, Log: logging.New(t.Output(), "text", "error")}
}

// ask sends the requests to one process, and returns its response to each.
func ask(t *testing.T, requests ...string) []protocol.Response {
	t.Helper()
	var out bytes.Buffer
	if err := Serve(t.Context(), options(t, strings.NewReader(strings.Join(requests, "\n")), &out)); err != nil {
		t.Fatal(err)
	}
	var responses []protocol.Response
	for line := range bytes.Lines(out.Bytes()) {
		var resp protocol.Response
		if err := json.Unmarshal(line, &resp); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		responses = append(responses, resp)
	}
	if len(responses) != len(requests) {
		t.Fatalf("%d responses to %d requests", len(responses), len(requests))
	}
	return responses
}

func TestOneProcessAnswersSeveralRequests(t *testing.T) {
	a := newAccount(t, "orders", "events.fifo")
	got := ask(t, `{"spec":{"config":{"sops":"unreadable"}}}`, `{"validate":`+a.capture()+`}`, `{"apply":{}}`)

	if spec := got[0].Spec; spec == nil || !bytes.Contains(spec.ConfigSchema, []byte("x-iam-auth")) || !bytes.Contains(spec.ResourceConfigSchema, []byte("queueUrl")) {
		t.Errorf("spec = %+v", spec)
	}
	var paths []string
	for _, binding := range got[1].Validated.Bindings {
		paths = append(paths, binding.ResourcePath...)
	}
	if !slices.Equal(paths, a.urls) {
		t.Errorf("resource paths = %q, want %q", paths, a.urls)
	}
	if got[2].Applied == nil {
		t.Errorf("apply got %+v", got[2])
	}
}

func TestADeadLetterQueueIsDiscoveredDisabled(t *testing.T) {
	a := newAccount(t, "app-dead", "app-events")
	policy := `{"deadLetterTargetArn":"arn:aws:sqs:us-east-1:000000000000:app-dead","maxReceiveCount":3}`
	if _, err := a.CreateQueue("billing", map[string]string{"RedrivePolicy": policy}); err != nil {
		t.Fatal(err)
	}
	got := ask(t, `{"discover":{"config":`+a.config("app-")+`}}`)[0].Discovered.Bindings
	if len(got) != 2 || !got[0].Disable || got[1].Disable {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyQueuesAskedForAreDiscoveredEnabled(t *testing.T) {
	a := newAccount(t, "billing", "orders")
	for prefix, want := range map[string][]string{
		"":     {"billing disabled=true", "orders disabled=true"},
		"ord":  {"orders disabled=false"},
		"none": nil,
	} {
		var got []string
		for _, binding := range ask(t, `{"discover":{"config":`+a.config(prefix)+`}}`)[0].Discovered.Bindings {
			got = append(got, fmt.Sprintf("%s disabled=%v", binding.RecommendedName, binding.Disable))
			if want := fmt.Sprintf(`{"queueUrl":%q}`, binding.ResourcePath[0]); string(binding.ResourceConfig) != want {
				t.Errorf("resource = %s, want %s", binding.ResourceConfig, want)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("prefix %q: got %q, want %q", prefix, got, want)
		}
	}
}

func TestRefusalsNameTheirCauseAndWriteNothing(t *testing.T) {
	a := newAccount(t)
	a.urls = []string{a.endpoint + "/123456789012/no-such-queue"}
	for input, causes := range map[string][]string{
		`{}`:                                {"exactly one"},
		`{"spec":{},"apply":{}}`:            {"exactly one"},
		`{"acknowledge":{"checkpoints":1}}`: {"before open"},
		`{"discover":{}}`:                   {"endpoint configuration"},
		`{"open":{}}`:                       {"endpoint configuration"},
		`{"validate":` + a.capture() + `}`:  {"no-such-queue"},
		`{"validate":{"config":{"regoin":"x"},"bindings":[{"resourceConfig":{"queue":"x"}},{}]}}`: {"regoin", "bindings[0]", "bindings[1]"},
	} {
		var out bytes.Buffer
		err := Serve(t.Context(), options(t, strings.NewReader(input), &out))
		for _, cause := range causes {
			if err == nil || !strings.Contains(err.Error(), cause) || out.Len() > 0 {
				t.Errorf("%s: got %v and %q, want an error with %q", input, err, &out, cause)
			}
		}
	}
}

func TestUnknownCodecIsRefused(t *testing.T) {
	if err := Serve(t.Context(), Options{Codec: "xml"}); err == nil || !strings.Contains(err.Error(), `FLOW_RUNTIME_CODEC is "xml"`) {
		t.Errorf("Serve = %v", err)
	}
}

func TestIdleProcessWaitsForEitherKindOfStop(t *testing.T) {
	openNothing := (&account{endpoint: "http://127.0.0.1:1"}).open()
	for name, test := range map[string]struct {
		input         string
		read, hangsUp bool
	}{
		"signalled before any request":   {},
		"hung up before any request":     {hangsUp: true},
		"signalled between requests":     {input: `{"apply":{}}`, read: true},
		"signalled with a reply unread":  {input: `{"apply":{}}`},
		"signalled with nothing to read": {input: openNothing, read: true},
		"hung up with nothing to read":   {input: openNothing, read: true, hangsUp: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				in, stdin := io.Pipe()
				stdout, out := io.Pipe()
				defer stdin.CloseWithError(nil)
				defer stdout.CloseWithError(nil)
				opts := options(t, io.MultiReader(strings.NewReader(test.input), in), out)
				if test.read {
					opts.Out = io.Discard
				}
				ctx, signal := context.WithCancel(t.Context())
				defer signal()
				result := make(chan error, 1)
				go func() { result <- Serve(ctx, opts) }()

				if synctest.Wait(); len(result) > 0 {
					t.Fatalf("Serve returned %v unasked", <-result)
				}
				if test.hangsUp {
					stdin.CloseWithError(nil)
				} else {
					signal()
				}
				if err := <-result; err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func TestCaptureDeletesOnlyWhatIsAcknowledged(t *testing.T) {
	a := newAccount(t, "unacknowledged", "acknowledged")
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	result := make(chan error, 1)
	go func() {
		result <- Serve(t.Context(), options(t, io.MultiReader(strings.NewReader(a.open()), in), out))
		out.CloseWithError(nil)
	}()

	responses := json.NewDecoder(stdout)
	expect := func(parts ...string) {
		t.Helper()
		var line json.RawMessage
		err := responses.Decode(&line)
		if err != nil || slices.ContainsFunc(parts, func(part string) bool { return !bytes.Contains(line, []byte(part)) }) {
			t.Fatalf("read %s, %v; want %q", line, err, parts)
		}
	}
	expect(`{"opened":{"explicitAcknowledgements":true}}`)
	for i, queue := range []string{"acknowledged", "unacknowledged"} {
		if err := a.Send(queue, localsqs.Message{Body: fmt.Sprintf(`{"from":%q}`, queue)}); err != nil {
			t.Fatal(err)
		}
		expect(fmt.Sprintf(`{"captured":{"binding":%d,`, 1-i), fmt.Sprintf(`"from":%q`, queue))
		expect(`{"checkpoint":`)
	}

	_, err := io.WriteString(stdin, `{"acknowledge":{"checkpoints":1}}`)
	stdin.CloseWithError(err)
	if err := <-result; err != nil {
		t.Fatal(err)
	}
	for queue, want := range map[string]int{"acknowledged": 0, "unacknowledged": 1} {
		if got := a.Depth(queue); got.Visible+got.InFlight != want {
			t.Errorf("%s ends with %+v, want %d in all", queue, got, want)
		}
	}
}
