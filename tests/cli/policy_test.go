package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

const (
	iamQueues = "arn:aws:sqs:" + harness.Region + ":000000000000:"
	iamRoles  = "arn:aws:iam::123456789012:role/"
)

// An iamGrant is one action on one resource, for the holder of an access key.
type iamGrant struct{ key, action, resource string }

// covers reads the grant's resource as IAM does. A variable matches nothing.
func (g iamGrant) covers(call iamGrant) bool {
	pattern := regexp.MustCompile(`(?s)\$\{.*?\}|.`).ReplaceAllStringFunc(g.resource, func(token string) string {
		switch {
		case token == "*":
			return ".*"
		case token == "?":
			return "."
		case slices.Contains([]string{"${*}", "${?}", "${$}"}, token):
			return regexp.QuoteMeta(token[2:3])
		case strings.HasPrefix(token, "${"):
			return `\b\B`
		}
		return regexp.QuoteMeta(token)
	})
	return g.key == call.key && g.action == call.action && regexp.MustCompile("^"+pattern+"$").MatchString(call.resource)
}

// An iamCloud is SQS, S3, STS and an OpenSearch domain at one address. It denies what no grant covers.
// A role's access key is its name.
type iamCloud struct {
	sqs     *harness.Server
	objects *s3mem.Backend
	s3      http.Handler
	url     string

	uploaded atomic.Bool // to the lake

	mu     sync.Mutex
	used   map[iamGrant]bool
	denied map[string]bool // by action
}

func newIAMCloud(t *testing.T) *iamCloud {
	c := &iamCloud{sqs: harness.Embedded(t), objects: s3mem.New(), used: map[iamGrant]bool{}, denied: map[string]bool{}}
	c.s3 = gofakes3.New(c.objects).Server()
	for _, bucket := range []string{"lake", "letters", "payloads"} {
		harness.Must(t, c.objects.CreateBucket(bucket))
	}
	_, err := c.objects.PutObject("payloads", "there", nil, strings.NewReader("{}"), 2, nil)
	harness.Must(t, err)
	front := httptest.NewServer(c)
	t.Cleanup(front.Close)
	c.url = front.URL
	return c
}

func (c *iamCloud) attach(t *testing.T, key string, printed harness.Outcome) {
	var policy struct {
		Version   string
		Statement []struct {
			Effect           string
			Action, Resource []string
		}
	}
	harness.Must(t, json.Unmarshal([]byte(printed.WantStatus(0).Stdout), &policy))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range policy.Statement {
		if policy.Version != "2012-10-17" || s.Effect != "Allow" {
			t.Fatalf("this is no policy:\n%s", printed.Stdout)
		}
		for _, action := range s.Action {
			for _, resource := range s.Resource {
				c.used[iamGrant{key, action, resource}] = false
			}
		}
	}
}

func (c *iamCloud) allows(call iamGrant) (allowed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for grant := range c.used {
		if grant.covers(call) {
			c.used[grant], allowed = true, true
		}
	}
	if !allowed {
		c.denied[call.action] = true
	}
	return allowed
}

func (c *iamCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.Split(credential, "/") // key, date, region, service
	body, err := io.ReadAll(r.Body)
	if err != nil || len(scope) < 4 {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	may := func(action, resource, refusal string) bool {
		allowed := c.allows(iamGrant{scope[0], scope[3] + ":" + action, resource})
		if !allowed {
			http.Error(w, refusal, http.StatusForbidden)
		}
		return allowed
	}

	switch scope[3] {
	case "sqs":
		var in struct{ QueueURL, QueueName string }
		_ = json.Unmarshal(body, &in) // a call with no queue is denied
		action := strings.TrimSuffix(strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS."), "Batch")
		if may(action, iamQueues+path.Base(in.QueueURL+in.QueueName), `{"__type":"AccessDenied"}`) {
			c.sqs.Local.ServeHTTP(w, r)
		}
	case "sts":
		if role := r.FormValue("RoleArn"); may(r.FormValue("Action"), role, `<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>`) {
			_, _ = fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>
<SessionToken>token</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`,
				path.Base(role), harness.SecretKey, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
		}
	case "s3":
		const s3, refusal = "arn:aws:s3:::", `<Error><Code>AccessDenied</Code></Error>`
		bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
		action := map[string]string{http.MethodGet: "GetObject", http.MethodPut: "PutObject"}[r.Method]
		_, missing := c.objects.HeadObject(bucket, key)
		// S3 admits that an object is missing only to those who may list its bucket.
		lists := key == "" || action == "GetObject" && missing != nil
		if r.URL.Query().Has("versionId") {
			action += "Version"
		}
		if (key == "" || may(action, s3+bucket+"/"+key, refusal)) && (!lists || may("ListBucket", s3+bucket, refusal)) {
			if action == "PutObject" && bucket == "lake" && !c.uploaded.Swap(true) {
				// The first upload is stored but seems to fail, so that dedupe has to read it.
				c.s3.ServeHTTP(httptest.NewRecorder(), r)
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			c.s3.ServeHTTP(w, r)
		}
	case "es":
		if may("ESHttp"+r.Method[:1]+strings.ToLower(r.Method[1:]), "arn:aws:es:"+scope[2]+":123456789012:domain/search"+r.URL.Path, "") {
			// It rejects every document, so that dead letters are written.
			item := `,{"index":{"status":400,"error":{"type":"mapper_parsing_exception","reason":"failed to parse"}}}`
			_, _ = fmt.Fprintf(w, `{"items":[%s]}`, strings.Repeat(item, bytes.Count(body, []byte(`"_id"`)))[1:])
		}
	}
}

func (c *iamCloud) unused() (grants []iamGrant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for grant, used := range c.used {
		if !used {
			grants = append(grants, grant)
		}
	}
	return grants
}

func TestPolicyIsWhatARunNeedsAndNoMore(t *testing.T) {
	t.Parallel()
	pointer := func(key string) string {
		return `["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":"payloads","s3Key":"` + key + `"}]`
	}
	notification := func(object string) string {
		return `{"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{"bucket":{"name":"payloads"},"object":{` + object + `}}}]}`
	}
	for name, test := range map[string]struct {
		config string   // with CLOUD for the servers' URL
		roles  []string // by name
		bodies []string // by default, pointers to an object that is there and to one that is missing
		// The checks at start ask for these, and take a refusal as a pass.
		refused []string
	}{
		"a URL to stdout": {config: `{bindings: [{queueUrl: "CLOUD/000000000000/orders"}], sink: "-"}`},
		"an ARN to a queue": {
			config:  `{bindings: [{queueUrl: "` + iamQueues + `orders"}], sink: "sqs:onward"}`,
			refused: []string{"sqs:GetQueueAttributes"},
		},
		"payloads to an odd prefix": {
			config: `{bindings: [{queueUrl: orders, unwrap: [s3], payloadBuckets: [payloads]}],
				sink: {url: "s3://lake/a*b?/$${aws:userid}/%{yyyy}", flush_age: 10ms}, dlq: "s3://letters/orders"}`,
			refused: []string{"s3:ListBucket"},
		},
		"announced objects": {
			config: `{bindings: [{queueUrl: orders, unwrap: [s3-event], payloadBuckets: [payloads]}],
				sink: {url: "s3://lake/out", flush_age: 10ms}, dlq: "s3://letters/orders"}`,
			bodies:  []string{notification(`"key":"missing"`), notification(`"key":"there","versionId":"v1"`), notification(`"key":"there"`)},
			refused: []string{"s3:ListBucket"},
		},
		"an index and dead letters": {
			config:  `{bindings: [{queueUrl: orders}], sink: {url: "opensearch+CLOUD/orders", sigv4: es}, dlq: "s3://letters/orders"}`,
			refused: []string{"s3:ListBucket"},
		},
		"three roles": {
			config: `{credentials: {auth_type: AWSIAM, aws_region: us-east-1, aws_role_arn: "` + iamRoles + `reader"},
				bindings: [{queueUrl: orders, unwrap: [s3], payloadBuckets: [payloads]}],
				sink: {url: "opensearch+CLOUD/orders", sigv4: es, sts_role_arn: "` + iamRoles + `writer"},
				dlq: {bucket: letters, key_path_prefix: "%{yyyy}", sts_role_arn: "` + iamRoles + `keeper"}}`,
			roles:   []string{"reader", "writer", "keeper"},
			refused: []string{"s3:ListBucket"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud, file := newIAMCloud(t), filepath.Join(t.TempDir(), "capture.yaml")
			text := strings.NewReplacer("CLOUD", cloud.url, "\n", " ", "\t", "").Replace(test.config)
			harness.Must(t, os.WriteFile(file, []byte("---\n"+text), 0o600))
			configured := func(args ...string) harness.Command {
				return harness.SourceSQS(append(args, "--config", file)...).WithEnv("AWS_ENDPOINT_URL=" + cloud.url)
			}

			callers := configured("validate", "--policy").Run(t)
			cloud.attach(t, harness.AccessKey, callers)
			for _, role := range test.roles {
				harness.WantText(t, callers.Stderr, iamRoles+role+" needs a policy of its own")
				cloud.attach(t, role, configured("validate", "--policy", "--role", iamRoles+role).Run(t))
			}

			cloud.sqs.CreateQueue("onward")
			q := cloud.sqs.CreateQueue("orders", "VisibilityTimeout=2")
			if test.bodies == nil {
				test.bodies = []string{pointer("there"), pointer("missing")}
			}
			for _, body := range test.bodies {
				harness.Must(t, q.Local.Send(q.Name, localsqs.Message{Body: body}))
			}
			// Deletes fail until a lease has had to be extended.
			q.Local.Intercept(func(call localsqs.Call) localsqs.Fault {
				if calls := q.Local.Requests(); call.Action == "DeleteMessageBatch" && calls["ReceiveMessage"] > 0 && calls["ChangeMessageVisibilityBatch"] == 0 {
					return localsqs.Fault{Error: "503"}
				}
				return localsqs.Fault{}
			})
			configured("capture", "--max-messages", fmt.Sprint(len(test.bodies))).Run(t).WantStatus(0)

			q.WantLeft(0)
			if unused := cloud.unused(); len(unused) > 0 {
				t.Errorf("the run did not need %v", unused)
			}
			if denied := slices.Sorted(maps.Keys(cloud.denied)); !slices.Equal(denied, test.refused) {
				t.Errorf("the run was denied %v, want %v", denied, test.refused)
			}
		})
	}
}

func TestPolicyNeedsNoCredentialsAndIsAsTheManualShows(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(harness.ModuleRoot, "docs", "reference", "permissions.md"))
	harness.Must(t, err)
	example := regexp.MustCompile("(?s)```sh\nsource-sqs (.*?)\n```.*?```json\n(.*?)```").FindSubmatch(page)
	if example == nil {
		t.Fatal("the page has no command with its policy")
	}
	printed := harness.SourceSQS(strings.Fields(string(example[1]))...).
		WithEnv("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_REGION=").Run(t).WantStatus(0)
	if got, want := strings.Join(strings.Fields(printed.Stdout), ""), strings.Join(strings.Fields(string(example[2])), ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	harness.WantText(t, printed.Stderr, "kms:Decrypt")
}

func TestPolicyMistakesNameTheirCause(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--policy":                   "at least one queue",
		"--policy orders":            "pass --region",
		"--policy orders*":           "is not a queue's",
		"orders --role " + iamRoles:  "without --policy",
		"--policy orders --region *": "region",

		"--policy orders --region us-east-1 --role " + iamRoles: "it assumes none",
	} {
		result := harness.SourceSQS(strings.Fields("validate " + args)...).WithEnv("AWS_REGION=").Run(t).WantStatus(2)
		harness.WantText(t, result.Stderr, want)
	}
}
