package httpsink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"source-sqs/internal/config"
	"source-sqs/internal/sink"
	"source-sqs/spec"
)

const (
	maxTokenAnswerBytes = 1 << 20
	// maxExpiryMargin is how long before its expiry a token is replaced, unless that is over a quarter of its life.
	maxExpiryMargin = 10 * time.Second
	// statusTokenExpired is what an Iceberg catalog may answer in place of 401.
	statusTokenExpired = 419
)

var (
	errClientRefused = errors.New("check the token_url, client_id, client_secret and scopes of the sink's oauth2")

	oauthErrorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)
	bearerToken    = regexp.MustCompile(`^[!-~]+$`)
)

// A tokenSource gets tokens with OAuth2's client credentials grant, and keeps each until it expires or is refused.
type tokenSource struct {
	grant  clientcredentials.Config
	client *Client

	turn   chan struct{} // a lock on token, for which a wait can be cancelled
	token  *oauth2.Token
	margin time.Duration
}

// newTokenSource needs a valid TokenURL. The sink's headers go there only if it is on the sink's own server.
func newTokenSource(server *url.URL, c config.Sink) *tokenSource {
	issuer, _ := url.Parse(string(c.OAuth2.TokenURL))
	var options config.Sink
	if issuer.Scheme == server.Scheme && strings.EqualFold(issuer.Host, server.Host) {
		options.Headers = maps.Clone(c.Headers)
		maps.DeleteFunc(options.Headers, func(name string, _ spec.Secret) bool { return strings.EqualFold(name, "Content-Type") })
	}
	return &tokenSource{
		grant:  clientcredentials.Config{ClientID: c.OAuth2.ClientID, ClientSecret: string(c.OAuth2.ClientSecret), TokenURL: issuer.String(), Scopes: c.OAuth2.Scopes},
		client: NewClient(issuer, options, 1),
		turn:   make(chan struct{}, 1),
	}
}

// authorize sends a request with a token, and once more with a new token if the server refuses that one.
func (s *tokenSource) authorize(ctx context.Context, request Request, send func(Request) (*Response, error)) (*Response, error) {
	header := http.Header{}
	maps.Copy(header, request.Header)
	request.Header = header
	var refused *oauth2.Token
	for {
		token, err := s.get(ctx, refused)
		if err != nil {
			return nil, err
		}
		header.Set("Authorization", "Bearer "+token.AccessToken)
		response, err := send(request)
		if err != nil {
			return nil, err
		}
		if refused != nil || !response.unauthorized() {
			response.hide(token.AccessToken)
			return response, nil
		}
		refused = token
	}
}

func (s *tokenSource) get(ctx context.Context, refused *oauth2.Token) (*oauth2.Token, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, sink.NotSignedIn(fmt.Errorf("waiting for an OAuth2 token: %w", ctx.Err()))
	}
	if s.token != nil && s.token != refused && (s.token.Expiry.IsZero() || time.Until(s.token.Expiry) > s.margin) {
		return s.token, nil
	}
	token, err := s.fetch(ctx)
	if err != nil {
		return nil, sink.NotSignedIn(fmt.Errorf("getting an OAuth2 token: %w", err))
	}
	s.token, s.margin = token, max(0, min(maxExpiryMargin, time.Until(token.Expiry)/4))
	return token, nil
}

// fetch quotes nothing of an answer but its error code, since the rest may hold the secret or a token.
func (s *tokenSource) fetch(ctx context.Context) (*oauth2.Token, error) {
	// The library tries the credentials in a header and then in the form, and reports only the second failure.
	var outage error
	call := func(ctx context.Context, request Request) (*Response, error) {
		response, err := s.client.Do(ctx, request)
		if err != nil {
			outage = err
		} else if !response.OK() && (response.Throttled() || hintFor(response.Status) == "") {
			outage = fmt.Errorf("%s answered %d", request.URL.Host, response.Status)
		}
		return response, err
	}
	token, err := s.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, s.client.Standard(call, maxTokenAnswerBytes)))
	host := s.client.server.Host
	switch refusal, refused := errors.AsType[*oauth2.RetrieveError](err); {
	case err == nil && bearerToken.MatchString(token.AccessToken):
		return token, nil
	case outage != nil:
		return nil, outage
	case refused:
		answer := fmt.Sprint(refusal.Response.StatusCode)
		if oauthErrorCode.MatchString(refusal.ErrorCode) && !strings.Contains(refusal.ErrorCode, s.grant.ClientSecret) {
			answer += " " + refusal.ErrorCode
		}
		return nil, sink.Permanent(fmt.Errorf("%s answered %s: %w", host, answer, errClientRefused))
	}
	return nil, fmt.Errorf("%s answered without a usable token: check the token_url of the sink's oauth2", host)
}
