package sinks_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/twmb/franz-go/pkg/kfake"

	"source-sqs/tests/harness"
	"source-sqs/tests/icebergtest"
	"source-sqs/tests/kafkatest"
)

const oldSecret, newSecret = "firstsecret", "secondsecret"

// A rotation is a capture whose configuration reads a secret from a file.
type rotation struct {
	*harness.Queue
	file     string
	accepted atomic.Value // the secret that the servers take
}

func newRotation(t *testing.T) *rotation {
	t.Parallel()
	r := &rotation{Queue: harness.Embedded(t).CreateQueue("orders"), file: filepath.Join(t.TempDir(), "secret")}
	r.set(oldSecret)
	return r
}

func (r *rotation) set(secret string) {
	harness.Must(r.T, os.WriteFile(r.file, []byte(secret+"\n"), 0o600))
	r.accepted.Store(secret)
}

// command takes a configuration in which SECRET stands for the file.
func (r *rotation) command(name, config string) harness.Command {
	path := harness.WriteConfig(r.T, "bindings: [orders]\n%s", strings.ReplaceAll(config, "SECRET", "${file:"+r.file+"}"))
	return r.SourceSQS(name, "--config", path).WithEnv("LOG_LEVEL=debug")
}

func (r *rotation) awaitStored() { r.Fill(3).AwaitDepth(harness.Depth{}) }

// rotate checks that messages are stored before and after the secret changes.
func (r *rotation) rotate(capture harness.Command, onServer func()) {
	p := capture.Start(r.T)
	r.awaitStored()
	r.set(newSecret)
	onServer()
	r.awaitStored()
	harness.WantText(r.T, r.stop(p), "Read a new value of")
}

func (r *rotation) stop(p *harness.Process) (log string) {
	p.Signal(syscall.SIGTERM)
	log = p.Wait().WantStatus(0).Stderr
	if strings.Contains(log, oldSecret) || strings.Contains(log, newSecret) {
		r.T.Errorf("the log has a secret:\n%s", log)
	}
	return log
}

// guard returns the host of a server that refuses any request without the accepted secret.
func (r *rotation) guard(next http.Handler, status int, refusal string) string {
	return serve(r.T, func(w http.ResponseWriter, request *http.Request) {
		_, password, _ := request.BasicAuth()
		body, _ := io.ReadAll(request.Body) // a short one is refused or passed on
		request.Body = io.NopCloser(bytes.NewReader(body))
		if !strings.Contains(fmt.Sprint(request.Header, request.URL, password, string(body)), r.accepted.Load().(string)) {
			http.Error(w, refusal, status)
			return
		}
		request.Header.Del("Authorization")
		next.ServeHTTP(w, request)
	})
}

func serve(t *testing.T, handler http.HandlerFunc) (host string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func acceptAll(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }

func TestARotatedSecretReachesEachHTTPServer(t *testing.T) {
	webhook := func(*testing.T) http.Handler { return http.HandlerFunc(acceptAll) }
	search := func(t *testing.T) http.Handler {
		if os.Getenv("OPENSEARCH_ENDPOINT") == "" {
			t.Skip("needs OpenSearch: set OPENSEARCH_ENDPOINT, or run .ci/run")
		}
		return harness.ProxyTo(t, os.Getenv("OPENSEARCH_ENDPOINT"))
	}
	catalog := func(t *testing.T) http.Handler {
		return harness.ProxyTo(t, icebergtest.Start(t, icebergtest.Options{}).URL)
	}
	for name, c := range map[string]struct {
		server func(*testing.T) http.Handler
		sink   string
	}{
		"header":            {webhook, `{url: "http://HOST", headers: {X-Api-Key: "SECRET"}}`},
		"password":          {webhook, `{url: "http://HOST", username: me, password: "SECRET"}`},
		"password in a URL": {webhook, `"http://me:SECRET@HOST"`},
		"query":             {webhook, `"http://HOST/hook?key=SECRET"`},
		"OpenSearch":        {search, `"opensearch+http://me:SECRET@HOST/` + harness.UniqueName("rotated") + `-%{queue}"`},
		"Iceberg":           {catalog, `{url: "iceberg+http://HOST?table=a.b&warehouse=` + icebergtest.Warehouse + `", token: "SECRET", flush_age: 50ms}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRotation(t)
			host := r.guard(c.server(t), http.StatusUnauthorized, "")
			r.rotate(r.command("capture", "sinks: ['file:"+t.TempDir()+"', "+strings.ReplaceAll(c.sink, "HOST", host)+"]"), func() {})
		})
	}
}

func TestARotatedSecretIsRedactedAndSurvivesABadFile(t *testing.T) {
	r := newRotation(t)
	var refusals atomic.Int32
	host := serve(t, func(w http.ResponseWriter, request *http.Request) {
		acceptAll(w, request)
		if given := request.Header.Get("X-Api-Key"); given != r.accepted.Load() {
			refusals.Add(1)
			http.Error(w, "unknown: "+given, http.StatusForbidden)
		}
	})
	p := r.command("capture", `sink: {url: "http://`+host+`", max_retries: 0, headers: {X-Api-Key: "SECRET"}}`+"\ndlq: file:"+t.TempDir()).Start(t)
	r.awaitStored()
	r.accepted.Store("none")
	harness.Must(t, os.WriteFile(r.file, []byte("two\nlines"), 0o600))
	r.Fill(1)
	harness.Eventually(t, "the old secret to be tried again", func() bool { return refusals.Load() > 1 })
	harness.Must(t, os.WriteFile(r.file, []byte(newSecret), 0o600))
	harness.Eventually(t, "the new secret to be refused", func() bool { return refusals.Load() > 3 })
	r.set(newSecret)
	r.awaitStored()
	harness.WantText(t, r.stop(p), "Keeping the old value, since sink.headers", "unknown: [redacted]")
}

func TestARotatedURLSendsNothingForAnotherHost(t *testing.T) {
	r := newRotation(t)
	var refusals atomic.Int32
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the sink moved to another host") })
	host := serve(t, func(w http.ResponseWriter, request *http.Request) {
		acceptAll(w, request)
		if _, password, _ := request.BasicAuth(); password != oldSecret {
			t.Error("the server got another's password")
		} else if strings.Contains(r.accepted.Load().(string), other) && refusals.Add(1) < 3 {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	r.set("http://me:" + oldSecret + "@" + host)
	p := r.command("capture", `sink: "SECRET"`).Start(t)
	r.awaitStored()
	r.set("http://me:" + newSecret + "@" + other)
	r.awaitStored()
	r.stop(p)
}

func TestARotatedPasswordReachesPostgreSQL(t *testing.T) {
	for name, sink := range map[string]string{"option": `{url: "postgres://%s@%s", password: "SECRET"}`, "URL": `"postgres://%s:SECRET@%s"`} {
		t.Run(name, func(t *testing.T) {
			r, db := newRotation(t), harness.NewPostgres(t)
			db.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'; GRANT ALL ON SCHEMA %[1]s TO %[1]s", db.Schema, oldSecret))
			t.Cleanup(func() { db.Exec(fmt.Sprintf("DROP OWNED BY %s; DROP ROLE %[1]s", db.Schema)) })
			r.rotate(r.command("capture", "sink: "+fmt.Sprintf(sink, db.Schema, db.URL.Host+db.URL.RequestURI())), func() {
				db.Exec(fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'", db.Schema, newSecret))
				db.Exec(fmt.Sprintf("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '%s'", db.Schema))
			})
		})
	}
}

func TestARotatedPasswordReachesKafka(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			r := newRotation(t)
			first := kafkatest.Start(t, "events", kfake.EnableSASL(), kfake.Superuser(mechanism, "me", oldSecret))
			var ports []int
			for _, address := range first.ListenAddrs() {
				ports = append(ports, int(netip.MustParseAddrPort(address).Port()))
			}
			r.rotate(r.command("capture", fmt.Sprintf(`sink: {url: "%s?sasl=%s", username: me, password: "SECRET"}`, first.URL("events"), mechanism)), func() {
				first.Close()
				kafkatest.Start(t, "events", kfake.Ports(ports...), kfake.EnableSASL(), kfake.Superuser(mechanism, "me", newSecret))
			})
		})
	}
}

func (r *rotation) bucket() http.Handler {
	buckets := s3mem.New()
	harness.Must(r.T, buckets.CreateBucket("lake"))
	return gofakes3.New(buckets).Server()
}

func TestRotatedAWSKeysReachEachClient(t *testing.T) {
	const keys = "credentials: {aws_access_key_id: \"SECRET\", aws_secret_access_key: fake}\n"
	const unknownToSQS, unknownToS3 = `{"__type":"InvalidClientTokenId"}`, "<Error><Code>InvalidAccessKeyId</Code></Error>"
	for name, config := range map[string]string{
		"S3":           `sink: {url: "s3://lake", endpoint: "http://BUCKET", flush_age: 50ms}`,
		"dead letters": "sink: {url: '-', transform: error}\n" + `dlq: {url: "s3://lake", endpoint: "http://BUCKET"}`,
		"SQS":          `sink: {url: "sqs:copies", endpoint: "http://QUEUES"}`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRotation(t)
			r.CreateQueue("copies")
			hosts := strings.NewReplacer("BUCKET", r.guard(r.bucket(), http.StatusForbidden, unknownToS3),
				"QUEUES", r.guard(harness.ProxyTo(t, r.Endpoint), http.StatusForbidden, unknownToSQS))
			r.rotate(r.command("capture", keys+hosts.Replace(config)), func() {})
		})
	}
}

func TestARotatedExternalIDReachesSTS(t *testing.T) {
	const role = `"arn:aws:iam::123456789012:role/capture"`
	sts := func(r *rotation) string {
		return "AWS_ENDPOINT_URL_STS=http://" + r.guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
<SessionToken>%s</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, r.accepted.Load())
		}), http.StatusForbidden, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
	}
	t.Run("a sink's", func(t *testing.T) {
		r := newRotation(t)
		s3 := r.guard(r.bucket(), http.StatusBadRequest, "<Error><Code>ExpiredToken</Code></Error>")
		r.rotate(r.command("capture", `sink: {url: "s3://lake", flush_age: 50ms, sts_role_arn: `+role+`, sts_external_id: "SECRET"}`).
			WithEnv(sts(r), "AWS_ENDPOINT_URL_S3=http://"+s3), func() {})
	})
	t.Run("a binding's", func(t *testing.T) {
		r := newRotation(t)
		sqs := r.guard(harness.ProxyTo(t, r.Endpoint), http.StatusForbidden, `{"__type":"ExpiredTokenException"}`)
		config := harness.WriteConfig(t, `bindings: [{queueUrl: orders, roleArn: %s, externalId: "${file:%s}"}]`, role, r.file)
		r.rotate(r.SourceSQS("capture", "--config", config, "--sink", "file:"+t.TempDir(), "--endpoint", "http://"+sqs).WithEnv(sts(r)), func() {})
	})
}
