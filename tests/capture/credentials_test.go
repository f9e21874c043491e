package capture_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"source-sqs/tests/harness"
)

const roleARN = "arn:aws:iam::123456789012:role/capture"

// A gate is an STS server, and a front for SQS that admits only its unexpired keys.
type gate struct {
	sts, sqs string
	caller   string        // the key that may assume the role
	life     time.Duration // of the role's keys

	mu      sync.Mutex
	expiry  map[string]time.Time // by session token
	refused int
}

func behindGate(s *harness.Server, caller string, life time.Duration) *gate {
	g := &gate{caller: caller, life: life, expiry: map[string]time.Time{}}
	proxy := harness.ProxyTo(s.T, s.Endpoint)
	sts := httptest.NewServer(http.HandlerFunc(g.assumeRole))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.admits(r.Header.Get("X-Amz-Security-Token")) {
			proxy.ServeHTTP(w, r)
			return
		}
		http.Error(w, `{"__type":"com.amazon.coral.service#ExpiredTokenException","message":"The token is expired"}`, http.StatusForbidden)
	}))
	s.T.Cleanup(sts.Close)
	s.T.Cleanup(front.Close)
	g.sts, g.sqs = sts.URL, front.URL
	return g
}

func (g *gate) assumeRole(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("RoleArn") != roleARN || !strings.Contains(r.Header.Get("Authorization"), "Credential="+g.caller+"/") {
		http.Error(w, `<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>`, http.StatusForbidden)
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	token := fmt.Sprint("token-", len(g.expiry))
	g.expiry[token] = time.Now().Add(g.life)
	_, _ = fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ASIAFAKE</AccessKeyId>
<SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration>
</Credentials></AssumeRoleResult></AssumeRoleResponse>`, harness.SecretKey, token, g.expiry[token].UTC().Format(time.RFC3339Nano))
}

func (g *gate) admits(token string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	live := time.Now().Before(g.expiry[token])
	if !live {
		g.refused++
	}
	return live
}

// expireAll ends the keys issued so far, sooner than STS said.
func (g *gate) expireAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for token := range g.expiry {
		g.expiry[token] = time.Time{}
	}
}

func (g *gate) counts() (issued, refused int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.expiry), g.refused
}

func (g *gate) sourceSQS(args ...string) harness.Command {
	return harness.SourceSQS(args...).WithEnv("AWS_ENDPOINT_URL_STS="+g.sts, "AWS_ENDPOINT_URL_SQS="+g.sqs)
}

// captureInRounds sends messages in rounds, with a call of between before each but the first, and wants each captured once.
func captureInRounds(q *harness.Queue, c harness.Command, between func()) {
	const rounds, perRound = 4, 30
	q.T.Helper()
	c.Args = append(c.Args, q.URL, "--sink", "-", "--max-messages", fmt.Sprint(rounds*perRound))
	p, seen := c.Start(q.T), map[string]bool{}
	for round := range rounds {
		if round > 0 {
			q.AwaitDepth(harness.Depth{}) // polls that are under way may bring a whole round, but its deletes are new calls
			between()
		}
		q.Fill(perRound)
		for range perRound {
			number, _, _ := strings.Cut(p.ReadLine(), `,"padding"`)
			seen[number[strings.LastIndex(number, ":")+1:]] = true
		}
	}
	if rest := p.Finish().WantStatus(0).Stdout; rest != "" || len(seen) != q.Sent {
		q.T.Errorf("captured %d of %d messages, and then %q", len(seen), q.Sent, rest)
	}
	q.WantLeft(0)
}

func roleConfig(t *testing.T) string {
	return harness.WriteConfig(t, "credentials: {auth_type: AWSIAM, aws_region: %s, aws_role_arn: %q}", harness.Region, roleARN)
}

func TestARoleIsRenewedBeforeItsKeysExpire(t *testing.T) {
	t.Parallel()
	const untilDue = 300 * time.Millisecond // keys are renewed when they have a minute left
	q := harness.Embedded(t).CreateQueue("orders")
	g := behindGate(q.Server, harness.AccessKey, time.Minute+untilDue)

	captureInRounds(q, g.sourceSQS("capture", "--config", roleConfig(t)), func() { time.Sleep(untilDue) })

	if issued, refused := g.counts(); issued < 4 || refused > 0 {
		t.Errorf("%d keys were issued and %d calls refused, want keys for each round and no refusal", issued, refused)
	}
}

func TestKeysThatExpireInMidRunAreReplaced(t *testing.T) {
	t.Parallel()
	harness.InEachKind(t, func(t *testing.T, name string) {
		q := harness.Embedded(t).CreateQueue(name)
		g := behindGate(q.Server, harness.AccessKey, time.Hour)

		captureInRounds(q, g.sourceSQS("capture", "--config", roleConfig(t)), g.expireAll)

		if issued, refused := g.counts(); issued < 4 || refused < 3 {
			t.Errorf("%d keys were issued and %d calls refused, want both in each round", issued, refused)
		}
	})
}

func TestAProfileAssumesItsRoleAndRenewsIt(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders")
	g := behindGate(q.Server, "AKIDPROFILE", time.Hour)
	profiles := harness.WriteConfig(t, `[profile base]
aws_access_key_id = AKIDPROFILE
aws_secret_access_key = %s
[profile work]
source_profile = base
role_arn = %s
`, harness.SecretKey, roleARN)

	captureInRounds(q, g.sourceSQS("capture", "--profile", "work").WithEnv("AWS_CONFIG_FILE="+profiles), g.expireAll)
}

func TestExpiredKeysThatNothingRenewsEndTheRun(t *testing.T) {
	t.Parallel()
	q := harness.Embedded(t).CreateQueue("orders").Fill(3)

	result := behindGate(q.Server, harness.AccessKey, time.Hour).sourceSQS("capture", q.URL, "--sink", "-").Run(t).WantStatus(1)

	harness.WantText(t, result.LastLine(), "ExpiredToken", "supply fresh credentials")
	q.WantLeft(3)
}
