// These tests cover captures and commands whose queues are in several regions and accounts.
package regions_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/localsqs"
	"source-sqs/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	europe     = "eu-west-1"
	role       = "arn:aws:iam::210987654321:role/reader"
	roleKeyID  = "ASIAROLEKEY"
	externalID = "the-external-id"
)

// A world is an embedded server for each of two regions, behind one endpoint that also has STS and S3.
type world struct {
	*harness.Server // the endpoint
	us, eu          *harness.Server

	mu          sync.Mutex
	assumed     []string // the external ID of each AssumeRole
	objectsRead []string // the Authorization header of each GetObject
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	local := localsqs.New(localsqs.Options{Region: europe})
	t.Cleanup(local.Close)
	endpoint, err := local.Listen("127.0.0.1:0")
	harness.Must(t, err)
	w := &world{us: harness.Embedded(t), eu: harness.ServerAt(t, endpoint)}
	w.eu.Local = local

	us, eu := harness.ProxyTo(t, w.us.Endpoint), harness.ProxyTo(t, w.eu.Endpoint)
	front := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch signed := r.Header.Get("Authorization"); {
		case strings.Contains(signed, "/sts/"):
			w.record(&w.assumed, r.FormValue("ExternalId"))
			_, _ = fmt.Fprintf(out, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>`+
				`<SessionToken>t</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, roleKeyID)
		case strings.Contains(signed, "/s3/"):
			w.record(&w.objectsRead, signed)
			out.Header().Set("ETag", `"1"`)
			out.Header().Set("X-Amz-Request-Id", "1")
			_, _ = fmt.Fprint(out, `{"n":0}`)
		case strings.Contains(signed, "/"+europe+"/"):
			eu.ServeHTTP(out, r)
		default:
			us.ServeHTTP(out, r)
		}
	}))
	t.Cleanup(front.Close)
	w.Server = harness.ServerAt(t, front.URL)
	return w
}

func (w *world) record(list *[]string, entry string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, entry)
}

func (w *world) recorded() (assumed, objectsRead []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.assumed, w.objectsRead
}

// requireRole denies every call in Europe that has neither the role's keys nor the region of the tests' own client.
func (w *world) requireRole() {
	w.eu.Local.Intercept(func(call localsqs.Call) (fault localsqs.Fault) {
		if call.Region == europe && call.AccessKeyID != roleKeyID {
			fault.Error = "AccessDenied"
		}
		return fault
	})
}

func inRegion(s *harness.Server, region string) *harness.Server {
	moved := *s
	moved.Client = sqs.New(s.Client.Options(), func(o *sqs.Options) { o.Region = region })
	return &moved
}
