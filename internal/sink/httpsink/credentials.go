package httpsink

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"source-sqs/internal/config"
)

// maxOldSecrets is how many replaced secrets are still redacted.
const maxOldSecrets = 64

// authority matches a sink's URL up to its path, which may have placeholders that no URL can.
var authority = regexp.MustCompile(`^[^/]*//[^/?#]*`)

// A signIn is what a client signs in with, for one version of the sink's secret files.
type signIn struct {
	version int
	server  *url.URL
	header  http.Header
	tokens  *tokenSource // nil without OAuth2

	secrets  []string
	redactor *strings.Replacer
}

func newSignIn(server *url.URL, c config.Sink, version int, oldSecrets []string) *signIn {
	header := http.Header{"User-Agent": {"source-sqs"}}
	inURL, _ := server.User.Password()
	username, password := cmp.Or(c.Username, server.User.Username()), cmp.Or(string(c.Password), inURL)
	secrets := append(urlSecrets(server), password, inURL, string(c.OAuth2.ClientSecret))
	if username != "" || password != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(username + ":" + password))
		header.Set("Authorization", "Basic "+basic)
		secrets = append(secrets, basic)
	}
	if password == "" {
		secrets = append(secrets, username) // a username without a password is a token
	}
	if token := strings.TrimSpace(string(c.Token)); token != "" {
		header.Set("Authorization", "Bearer "+token)
		secrets = append(secrets, token)
	}
	for name, value := range c.Headers {
		header.Set(name, strings.TrimSpace(string(value)))
		secrets = append(secrets, headerSecret(name, header.Get(name)))
	}
	secrets = slices.Concat(secrets, oldSecrets[:min(len(oldSecrets), maxOldSecrets)])

	made := &signIn{version: version, server: server, header: header, secrets: secrets, redactor: redactor(secrets)}
	if c.OAuth2.Given() {
		made.tokens = newTokenSource(server, c)
	}
	return made
}

func (s *signIn) close() {
	if s.tokens != nil {
		s.tokens.client.Close()
	}
}

// credentials returns those that were last read.
func (c *Client) credentials() *signIn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if version := c.options.SecretFiles.Version(); version != c.current.version {
		latest := c.options.Latest()
		c.current.close()
		c.current = newSignIn(c.withSecretsOf(string(latest.URL)), latest, version, c.current.secrets)
	}
	return c.current
}

// withSecretsOf returns the server's URL with the user and password of a newer one, and a webhook's path and query too.
// It takes nothing that is meant for another host.
func (c *Client) withSecretsOf(latest string) *url.URL {
	if whole, err := url.Parse(latest); err == nil && whole.Scheme == c.server.Scheme && whole.Host == c.server.Host {
		return whole
	}
	server := *c.current.server
	if start, err := url.Parse(authority.FindString(latest)); err == nil && strings.HasSuffix(start.Scheme, "+"+server.Scheme) && start.Host == server.Host {
		server.User = start.User
	}
	return &server
}

// signedIn makes a call, and repeats it once if it is refused and the sink's files have new credentials.
func (c *Client) signedIn(ctx context.Context, call func(*signIn) (*Response, error)) (response *Response, err error) {
	c.options.SecretFiles.Do(ctx, func() (refused bool) {
		if response, err = call(c.credentials()); response == nil {
			return errors.Is(err, errClientRefused)
		}
		return response.refused()
	})
	return response, err
}

// refused reports whether other credentials might succeed.
func (r *Response) refused() bool {
	return r.unauthorized() || r.Status == http.StatusForbidden && !r.Throttled()
}

// unauthorized reports whether the server does not accept the credentials, which some say with a 400 and a challenge.
func (r *Response) unauthorized() bool {
	return r.Status == http.StatusUnauthorized || r.Status == statusTokenExpired ||
		r.Status == http.StatusBadRequest && strings.Contains(r.Header.Get("WWW-Authenticate"), "error=")
}
