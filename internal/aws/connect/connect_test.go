package connect_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/connect"
	"source-sqs/spec"
)

// A signerRecorder answers SQS and STS calls, and remembers who signed them.
type signerRecorder struct {
	*httptest.Server
	keyLifetime time.Duration
	onCall      func()

	connections, assumed atomic.Int32
	sqsHeader, stsHeader atomic.Pointer[http.Header]
}

func newWitness(t *testing.T) *signerRecorder {
	w := &signerRecorder{keyLifetime: time.Hour, onCall: func() {}}
	w.Server = httptest.NewUnstartedServer(w)
	w.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			w.connections.Add(1)
		}
	}
	w.Start()
	t.Cleanup(w.Close)
	return w
}

func (w *signerRecorder) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	if r.FormValue("Action") == "AssumeRole" {
		w.stsHeader.Store(&r.Header)
		_, _ = fmt.Fprintf(out, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE%d</AccessKeyId>
			<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>%s</Expiration>
			</Credentials></AssumeRoleResult></AssumeRoleResponse>`, w.assumed.Add(1), time.Now().Add(w.keyLifetime).UTC().Format(time.RFC3339))
		return
	}
	w.sqsHeader.Store(&r.Header)
	w.onCall()
	_, _ = out.Write([]byte("{}"))
}

// signer makes a call, which must reach w, and returns its key and region.
func (w *signerRecorder) signer(t *testing.T, cfg aws.Config) string {
	t.Helper()
	w.sqsHeader.Store(nil)
	if _, err := connect.SQS(cfg).ListQueues(t.Context(), &sqs.ListQueuesInput{}); err != nil || w.sqsHeader.Load() == nil {
		t.Fatalf("the call did not arrive: %v", err)
	}
	return signedBy(w.sqsHeader.Load())
}

func signedBy(header *http.Header) string {
	_, credential, _ := strings.Cut(header.Get("Authorization"), "Credential=")
	scope := strings.Split(credential, "/")
	return scope[0] + " " + scope[2]
}

const profiles = `
[profile other]
region = sa-east-1
aws_access_key_id = PROFILE
aws_secret_access_key = s

[profile broken]
credential_process = echo hunter2
`

// environment replaces the AWS variables with fake keys, the profiles above and the given ones.
func environment(t *testing.T, variables ...string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // restores it afterwards
			_ = os.Unsetenv(name)
		}
	}
	file := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(file, []byte(profiles), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, variable := range append(variables, "AWS_CONFIG_FILE="+file, "AWS_SHARED_CREDENTIALS_FILE="+file+".absent",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=ENV", "AWS_SECRET_ACCESS_KEY=s") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func configured(url string) spec.Endpoint {
	return spec.Endpoint{
		Region:      "us-west-2",
		Credentials: &spec.Credentials{AccessKeyID: "CONFIG", SecretAccessKey: "s", SessionToken: "token"},
		Advanced:    spec.Advanced{Endpoint: url},
	}
}

func static(t *testing.T, endpoint spec.Endpoint) aws.Config {
	t.Helper()
	cfg, err := connect.Static(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func ambient(t *testing.T, endpoint spec.Endpoint, profile string) aws.Config {
	t.Helper()
	cfg, err := connect.Ambient(t.Context(), endpoint, profile, nil)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestConfigurationOverridesTheEnvironment(t *testing.T) {
	w, decoy := newWitness(t), newWitness(t)
	environment(t, "AWS_REGION=eu-west-1", "AWS_ENDPOINT_URL="+decoy.URL, "AWS_ENDPOINT_URL_SQS="+decoy.URL, "AWS_USE_FIPS_ENDPOINT=true")
	for _, cfg := range []aws.Config{static(t, configured(w.URL)), ambient(t, configured(w.URL), "other")} {
		if got := w.signer(t, cfg); got != "CONFIG us-west-2" {
			t.Errorf("signed by %s", got)
		}
		if header := w.sqsHeader.Load(); header.Get("X-Amz-Security-Token") != "token" || header.Get("Accept-Encoding") == "gzip" {
			t.Errorf("sent %v", header)
		}
	}
	if endpoint := connect.SQS(static(t, configured(""))).Options().BaseEndpoint; endpoint != nil {
		t.Errorf("under Flow, the environment set the endpoint to %s", *endpoint)
	}
}

func TestACustomEndpointOverridesTheEnvironmentsGeneralEndpoint(t *testing.T) {
	const standIn, general, own, sinks = "http://127.0.0.1:1", "http://127.0.0.1:2", "http://127.0.0.1:3", "http://127.0.0.1:4"
	for _, c := range []struct{ advanced, variable, access, want string }{
		{standIn, "AWS_ENDPOINT_URL=" + general, "", standIn},
		{standIn, "AWS_ENDPOINT_URL_S3=" + own, "", own},
		{standIn, "AWS_ENDPOINT_URL_S3=" + own, sinks, sinks},
		{"https://sqs-fips.us-west-2.amazonaws.com", "AWS_ENDPOINT_URL=" + general, "", general},
		{"", "AWS_ENDPOINT_URL=" + general, "", general},
	} {
		environment(t, c.variable)
		account := connect.Account{Config: ambient(t, configured(c.advanced), ""), Endpoint: c.advanced}
		if got := aws.ToString(account.S3(connect.Access{Endpoint: c.access}).Options().BaseEndpoint); got != c.want {
			t.Errorf("%+v: S3 is at %s", c, got)
		}
	}

	w, other := newWitness(t), newWitness(t)
	endpoint := configured(w.URL)
	endpoint.Credentials = &spec.Credentials{AuthType: spec.AWSIAM, RoleARN: "arn:aws:iam::123456789012:role/capture"}
	for variable, issuer := range map[string]*signerRecorder{"AWS_ENDPOINT_URL": w, "AWS_ENDPOINT_URL_STS": other} {
		environment(t, variable+"="+other.URL)
		before := issuer.assumed.Load()
		if w.signer(t, ambient(t, endpoint, "")); issuer.assumed.Load() == before {
			t.Errorf("with %s, the wrong server issued the role's keys", variable)
		}
	}
}

func TestStaticNeverFallsBackOnTheEnvironment(t *testing.T) {
	environment(t, "AWS_REGION=eu-west-1")
	for want, endpoint := range map[string]spec.Endpoint{
		"region is required":      {Credentials: configured("").Credentials},
		"credentials is required": {Region: "us-west-2"},
		"aws_secret_access_key":   {Region: "us-west-2", Credentials: &spec.Credentials{AccessKeyID: "a"}},
		"no keys came from Flow":  {Region: "us-west-2", Credentials: &spec.Credentials{AuthType: spec.AWSIAM}},
	} {
		if _, err := connect.Static(endpoint); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAmbientReadsTheEnvironment(t *testing.T) {
	w := newWitness(t)
	for _, variable := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_SQS"} {
		environment(t, "AWS_REGION=eu-west-1", variable+"="+w.URL)
		if got := w.signer(t, ambient(t, spec.Endpoint{}, "")); got != "ENV eu-west-1" {
			t.Errorf("with %s, signed by %s", variable, got)
		}
	}
	environment(t, "AWS_ENDPOINT_URL="+w.URL)
	if got := w.signer(t, ambient(t, spec.Endpoint{}, "other")); got != "PROFILE sa-east-1" {
		t.Errorf("with a profile, signed by %s", got)
	}
	for profile, want := range map[string]string{"": "AWS_REGION", "absent": "absent"} {
		if _, err := connect.Ambient(t.Context(), spec.Endpoint{}, profile, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAmbientSaysAtOnceThatThereAreNoKeys(t *testing.T) {
	environment(t, "AWS_REGION=eu-west-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	for profile, want := range map[string]string{"": "no AWS credentials were found", "broken": "credential_process"} {
		_, err := connect.Ambient(t.Context(), spec.Endpoint{}, profile, nil)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARoleIsAssumedAgainBeforeItsKeysExpire(t *testing.T) {
	for lifetime, second := range map[time.Duration]string{time.Hour: "ROLE1 us-west-2", 30 * time.Second: "ROLE2 us-west-2"} {
		w := newWitness(t)
		w.keyLifetime = lifetime
		environment(t)
		endpoint := configured(w.URL)
		endpoint.Credentials = &spec.Credentials{AuthType: spec.AWSIAM, RoleRegion: "eu-north-1", RoleARN: "arn:aws:iam::123456789012:role/capture"}
		cfg := ambient(t, endpoint, "")
		for _, want := range []string{"ROLE1 us-west-2", second} {
			if got := w.signer(t, cfg); got != want {
				t.Errorf("with keys that last %v, signed by %s, want %s", lifetime, got, want)
			}
		}
		if got := signedBy(w.stsHeader.Load()); got != "ENV eu-north-1" {
			t.Errorf("the role was assumed by %s", got)
		}
	}
}

func TestBurstsReuseTheirConnections(t *testing.T) {
	const calls = 200 // above both of the SDK's idle limits
	w := newWitness(t)
	var arrived sync.WaitGroup
	w.onCall = func() { arrived.Done(); arrived.Wait() }
	cfg := static(t, configured(w.URL))
	for range 2 {
		client := connect.SQS(cfg)
		var done sync.WaitGroup
		arrived.Add(calls)
		for range calls {
			done.Go(func() {
				if _, err := client.ListQueues(t.Context(), &sqs.ListQueuesInput{}); err != nil {
					t.Error(err)
				}
			})
		}
		done.Wait()
	}
	// A connection can be on its way back to the pool when the next burst begins.
	if got := w.connections.Load(); got > calls*5/4 {
		t.Errorf("two bursts of %d calls opened %d connections", calls, got)
	}
}

func TestRetriesDoNotRunOut(t *testing.T) {
	retryer := static(t, configured("")).Retryer()
	for i := range 1000 {
		if _, err := retryer.GetRetryToken(t.Context(), os.ErrDeadlineExceeded); err != nil {
			t.Fatalf("retry %d: %v", i, err)
		}
	}
}
