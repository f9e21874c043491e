package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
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

func (s *server) behindGate(caller string, life time.Duration) *gate {
	g := &gate{caller: caller, life: life, expiry: map[string]time.Time{}}
	proxy := proxyTo(s.t, s.endpoint)
	sts := httptest.NewServer(http.HandlerFunc(g.assumeRole))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.admits(r.Header.Get("X-Amz-Security-Token")) {
			proxy.ServeHTTP(w, r)
			return
		}
		http.Error(w, `{"__type":"com.amazon.coral.service#ExpiredTokenException","message":"The token is expired"}`, http.StatusForbidden)
	}))
	s.t.Cleanup(sts.Close)
	s.t.Cleanup(front.Close)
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
</Credentials></AssumeRoleResult></AssumeRoleResponse>`, secretKey, token, g.expiry[token].UTC().Format(time.RFC3339Nano))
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

func (g *gate) sourceSQS(args ...string) command {
	return sourceSQS(args...).withEnv("AWS_ENDPOINT_URL_STS="+g.sts, "AWS_ENDPOINT_URL_SQS="+g.sqs)
}

// captureInRounds sends messages in rounds, with a call of between before each but the first, and wants each captured once.
func (q *queue) captureInRounds(c command, between func()) {
	const rounds, perRound = 4, 30
	q.t.Helper()
	c.args = append(c.args, q.url, "--sink", "-", "--max-messages", fmt.Sprint(rounds*perRound))
	p, seen := c.start(q.t), map[string]bool{}
	for round := range rounds {
		if round > 0 {
			q.awaitDepth(depth{}) // polls that are under way may bring a whole round, but its deletes are new calls
			between()
		}
		q.fill(perRound)
		for range perRound {
			number, _, _ := strings.Cut(p.readLine(), `,"padding"`)
			seen[number[strings.LastIndex(number, ":")+1:]] = true
		}
	}
	if rest := p.finish().wantStatus(0).stdout; rest != "" || len(seen) != q.sent {
		q.t.Errorf("captured %d of %d messages, and then %q", len(seen), q.sent, rest)
	}
	q.wantLeft(0)
}

func roleConfig(t *testing.T) string {
	return writeConfig(t, "credentials: {auth_type: AWSIAM, aws_region: %s, aws_role_arn: %q}", region, roleARN)
}

func TestARoleIsRenewedBeforeItsKeysExpire(t *testing.T) {
	t.Parallel()
	const untilDue = 300 * time.Millisecond // keys are renewed when they have a minute left
	q := embedded(t).createQueue("orders")
	g := q.behindGate(accessKey, time.Minute+untilDue)

	q.captureInRounds(g.sourceSQS("capture", "--config", roleConfig(t)), func() { time.Sleep(untilDue) })

	if issued, refused := g.counts(); issued < 4 || refused > 0 {
		t.Errorf("%d keys were issued and %d calls refused, want keys for each round and no refusal", issued, refused)
	}
}

func TestKeysThatExpireInMidRunAreReplaced(t *testing.T) {
	t.Parallel()
	inEachKind(t, func(t *testing.T, name string) {
		q := embedded(t).createQueue(name)
		g := q.behindGate(accessKey, time.Hour)

		q.captureInRounds(g.sourceSQS("capture", "--config", roleConfig(t)), g.expireAll)

		if issued, refused := g.counts(); issued < 4 || refused < 3 {
			t.Errorf("%d keys were issued and %d calls refused, want both in each round", issued, refused)
		}
	})
}

func TestAProfileAssumesItsRoleAndRenewsIt(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders")
	g := q.behindGate("AKIDPROFILE", time.Hour)
	profiles := writeConfig(t, `[profile base]
aws_access_key_id = AKIDPROFILE
aws_secret_access_key = %s
[profile work]
source_profile = base
role_arn = %s
`, secretKey, roleARN)

	q.captureInRounds(g.sourceSQS("capture", "--profile", "work").withEnv("AWS_CONFIG_FILE="+profiles), g.expireAll)
}

func TestExpiredKeysThatNothingRenewsEndTheRun(t *testing.T) {
	t.Parallel()
	q := embedded(t).createQueue("orders").fill(3)

	result := q.behindGate(accessKey, time.Hour).sourceSQS("capture", q.url, "--sink", "-").run(t).wantStatus(1)

	wantText(t, result.lastLine(), "ExpiredToken", "supply fresh credentials")
	q.wantLeft(3)
}
