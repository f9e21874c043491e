package connect_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/object"
	"source-sqs/internal/sqs/sqsapi"
	"source-sqs/internal/sqs/sqswire"
	"source-sqs/spec"
)

const roleARN = "arn:aws:iam::123456789012:role/capture"

// serve starts a server that answers any call of SQS, S3 or STS with success, unless refuse has answered it.
func serve(t *testing.T, refuse func(w http.ResponseWriter, r *http.Request) bool) string {
	var issued atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		action := r.PostFormValue("Action")
		_, _ = io.Copy(io.Discard, r.Body)
		switch {
		case refuse(w, r):
		case action != "":
			_, _ = fmt.Fprintf(w, `<%sResponse><%[1]sResult><Credentials><AccessKeyId>ROLE%d</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
				<SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult></%[1]sResponse>`, action, issued.Add(1))
		default:
			w.Header().Set("ETag", `"1"`)
			_, _ = io.WriteString(w, `{"Attributes":{"VisibilityTimeout":"30"}}`)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func isSTS(r *http.Request) bool { return r.PostFormValue("Action") != "" }

func keyOf(r *http.Request) string { return strings.Fields(signedBy(&r.Header))[0] }

// answerError writes an error in the form of the service that was called.
func answerError(w http.ResponseWriter, r *http.Request, code string) bool {
	form := "<Error><Code>%s</Code></Error>"
	if isSTS(r) {
		form = "<ErrorResponse>" + form + "</ErrorResponse>"
	} else if r.Header.Get("X-Amz-Target") != "" {
		form = `{"__type":%q}`
	}
	http.Error(w, fmt.Sprintf(form, code), http.StatusBadRequest)
	return true
}

// inEachClient runs a test with each kind of client. Open returns a function that makes one call with it.
func inEachClient(t *testing.T, test func(t *testing.T, open func(aws.Config) func() error)) {
	for name, open := range map[string]func(aws.Config) func() error{
		"poller": func(cfg aws.Config) func() error {
			client, err := sqswire.New(t.Context(), connect.SQS(cfg))
			return func() error {
				if err != nil {
					return err
				}
				_, err := client.Attributes(t.Context(), "q")
				if strings.Contains(fmt.Sprint(err), "signing again") { // this client leaves every retry to its caller
					_, err = client.Attributes(t.Context(), "q")
				}
				return err
			}
		},
		"send": func(cfg aws.Config) func() error {
			sender := sqsapi.NewSender(connect.Account{Config: cfg}.SQS(connect.Access{}))
			return func() error {
				_, err := sender.SendBatch(t.Context(), "q", make([]sqsapi.SendEntry, 1))
				return err
			}
		},
		"upload": func(cfg aws.Config) func() error {
			b := connect.Access{}.OpenBucket(connect.Account{Config: cfg}.S3(connect.Access{}), "bucket")
			return func() error { return b.Put(t.Context(), "key", "text/plain", []byte("content")) }
		},
		"download": func(cfg aws.Config) func() error {
			b := connect.Access{}.OpenBucket(connect.Account{Config: cfg}.Payloads(), "bucket")
			return func() error {
				download, err := b.Stream(t.Context(), object.StreamRequest{Key: "key"})
				if err == nil {
					download.Close()
				}
				return err
			}
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, open) })
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// withoutKeys sets up an environment that has no keys of its own, and sends every call to url.
func withoutKeys(t *testing.T, url string) {
	// The SDK's own sources of keys read only the variable of STS.
	environment(t, "AWS_REGION=eu-west-1", "AWS_ENDPOINT_URL="+url, "AWS_ENDPOINT_URL_STS="+url)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
}

func storeKey(t *testing.T, key string) {
	writeFile(t, os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), "[default]\naws_access_key_id="+key+"\naws_secret_access_key=s\n")
}

func withWebIdentity(t *testing.T, url string) {
	withoutKeys(t, url)
	token := filepath.Join(t.TempDir(), "token")
	writeFile(t, token, "fake")
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", token)
	t.Setenv("AWS_ROLE_ARN", roleARN)
}

func withRole() spec.Endpoint {
	return spec.Endpoint{Credentials: &spec.Credentials{AuthType: spec.AWSIAM, RoleARN: roleARN}}
}

func TestEveryClientRenewsARolesExpiredKeys(t *testing.T) {
	inEachClient(t, func(t *testing.T, open func(aws.Config) func() error) {
		var lastKey atomic.Value
		environment(t, "AWS_REGION=eu-west-1", "AWS_ENDPOINT_URL="+serve(t, func(w http.ResponseWriter, r *http.Request) bool {
			lastKey.Store(keyOf(r))
			return keyOf(r) == "ROLE1" && answerError(w, r, "ExpiredToken")
		}))
		if err := open(ambient(t, withRole(), ""))(); err != nil || lastKey.Load() != "ROLE2" {
			t.Errorf("got %v, with the key %s", err, lastKey.Load())
		}
	})
}

func TestEveryClientRereadsARotatedCredentialsFile(t *testing.T) {
	inEachClient(t, func(t *testing.T, open func(aws.Config) func() error) {
		for _, code := range []string{"ExpiredToken", "InvalidClientTokenId", "InvalidAccessKeyId"} {
			for _, endpoint := range []spec.Endpoint{{}, withRole()} { // with a role, it is STS that refuses the file's keys
				withoutKeys(t, serve(t, func(w http.ResponseWriter, r *http.Request) bool {
					return keyOf(r) == "OLD" && answerError(w, r, code)
				}))
				storeKey(t, "OLD")
				call := open(ambient(t, endpoint, ""))
				if err := call(); !awserr.Permanent(err) || awserr.Code(err) != code {
					t.Errorf("%s with the file unchanged: got %v, want it permanent", code, err)
				}
				storeKey(t, "NEW")
				if err := call(); err != nil {
					t.Errorf("%s with the file rotated: %v", code, err)
				}
			}
		}
	})
}

func TestARoleIsNotRenewedForKeysThatAreUnknown(t *testing.T) {
	inEachClient(t, func(t *testing.T, open func(aws.Config) func() error) {
		environment(t, "AWS_REGION=eu-west-1", "AWS_ENDPOINT_URL="+serve(t, func(w http.ResponseWriter, r *http.Request) bool {
			return !isSTS(r) && answerError(w, r, "InvalidClientTokenId")
		}))
		if err := open(ambient(t, withRole(), ""))(); !awserr.Permanent(err) {
			t.Errorf("got %v, want it permanent", err)
		}
	})
}

func TestARefreshThatHangsIsGivenUp(t *testing.T) {
	var refreshes atomic.Int32
	testOver := t.Context().Done()
	withWebIdentity(t, serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		if !isSTS(r) {
			return keyOf(r) == "ROLE1" && answerError(w, r, "ExpiredToken")
		}
		hangs := refreshes.Add(1) == 2
		if hangs {
			<-testOver
		}
		return hangs
	}))
	if _, err := connect.SQS(ambient(t, spec.Endpoint{}, "")).ListQueues(t.Context(), &sqs.ListQueuesInput{}); err != nil {
		t.Error(err)
	}
}

func TestSigningInRetriesOnlyTheTransientErrorsOfSTS(t *testing.T) {
	for code, transient := range map[string]bool{"IDPCommunicationError": true, "InvalidIdentityToken": true, "AccessDenied": false} {
		var calls atomic.Int32
		withWebIdentity(t, serve(t, func(w http.ResponseWriter, r *http.Request) bool {
			return calls.Add(1) <= 4 && answerError(w, r, code)
		}))
		t.Setenv("AWS_MAX_ATTEMPTS", "1")
		_, err := connect.Ambient(t.Context(), spec.Endpoint{}, "", nil)
		if transient && err != nil || !transient && !strings.HasPrefix(fmt.Sprint(err), "getting AWS credentials: AccessDenied; check the role") {
			t.Errorf("%s gave %v", code, err)
		}
	}
}

func TestKeysWithInvisibleCharactersAreRefused(t *testing.T) {
	for _, value := range []string{"hunter2\n", "hunter2\r", "\ufeffhunter2", "hunter2\x7f"} {
		for _, name := range []string{"aws_access_key_id", "aws_secret_access_key", "aws_session_token"} {
			environment(t, "AWS_REGION=eu-west-1")
			t.Setenv(strings.ToUpper(name), value)
			_, fromEnvironment := connect.Ambient(t.Context(), spec.Endpoint{}, "", nil)

			endpoint := configured("")
			c := endpoint.Credentials
			*map[string]*spec.Secret{"aws_access_key_id": &c.AccessKeyID, "aws_secret_access_key": &c.SecretAccessKey, "aws_session_token": &c.SessionToken}[name] = spec.Secret(value)
			_, fromFile := connect.Ambient(t.Context(), endpoint, "", nil)
			_, fromFlow := connect.Static(endpoint)

			for _, err := range []error{fromEnvironment, fromFile, fromFlow} {
				if text := fmt.Sprint(err); !strings.Contains(text, name) || strings.Contains(text, "hunter2") {
					t.Errorf("%s of %q gave %v", name, value, err)
				}
			}
		}
	}
}

func TestAMalformedEndpointInTheEnvironmentIsRefusedWithoutBeingQuoted(t *testing.T) {
	listQueues := func(endpoint spec.Endpoint) error {
		cfg, err := connect.Ambient(t.Context(), endpoint, "", nil)
		if err == nil {
			_, err = connect.SQS(cfg).ListQueues(t.Context(), nil)
		}
		return err
	}
	working := serve(t, func(http.ResponseWriter, *http.Request) bool { return false })
	for _, url := range []string{"http://user:hunter2@127.0.0.1:port", "user:hunter2@127.0.0.1", "http://127.0.0.1:99999"} {
		want := func(variable string, err error) {
			t.Helper()
			if !awserr.Permanent(err) || !strings.Contains(awserr.Cause(err), variable+" ") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s=%s gave %v", variable, url, err)
			}
		}
		for _, variable := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_SQS"} {
			environment(t, "AWS_REGION=eu-west-1", variable+"="+url)
			want(variable, listQueues(spec.Endpoint{}))
		}

		environment(t, "AWS_REGION=eu-west-1", "AWS_ENDPOINT_URL="+working, "AWS_ENDPOINT_URL_S3="+url, "AWS_ENDPOINT_URL_STS="+url)
		if err := listQueues(spec.Endpoint{}); err != nil {
			t.Errorf("with only unused endpoints malformed: %v", err)
		}
		want("AWS_ENDPOINT_URL_STS", listQueues(withRole()))
		_, err := connect.Account{Config: ambient(t, spec.Endpoint{}, "")}.Payloads().ListBuckets(t.Context(), nil)
		want("AWS_ENDPOINT_URL_S3", err)
	}

	withWebIdentity(t, "user:hunter2@127.0.0.1")
	if text := fmt.Sprint(listQueues(spec.Endpoint{})); !strings.Contains(text, "AWS_ENDPOINT_URL_STS ") || strings.Contains(text, "hunter2") {
		t.Errorf("with a web identity: %s", text)
	}
}

func TestAMalformedRegionIsRefused(t *testing.T) {
	environment(t, "AWS_REGION=eu-west-1\n")
	if _, err := connect.Ambient(t.Context(), spec.Endpoint{}, "", nil); !strings.Contains(fmt.Sprint(err), "not the name of an AWS region") {
		t.Errorf("got %v", err)
	}
}
