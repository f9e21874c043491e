package destinations

import (
	"errors"
	"net/url"
	"strconv"
	"strings"

	"source-sqs/internal/config"
	"source-sqs/internal/schema"
)

var (
	errMalformed = errors.New("is not a valid URL: it needs a host, a number for any port, and %-escapes for spaces and for punctuation in a password")
	errPercent   = errors.New("is not a valid URL: it has a % that begins no escape. Write %25 for a percent sign; a placeholder such as %Y or %{yyyy} is not filled in here")
	errPort      = errors.New("has an invalid port: give one from 1 to 65535")
)

func parseServer(text string) (*url.URL, error) {
	server, err := url.Parse(text)
	switch _, badEscape := errors.AsType[url.EscapeError](err); {
	case badEscape:
		return nil, errPercent
	case err != nil || server.Hostname() == "":
		return nil, errMalformed
	case !validPort(server):
		return nil, errPort
	}
	return server, nil
}

func validPort(server *url.URL) bool {
	port, err := strconv.ParseUint(server.Port(), 10, 16)
	return server.Port() == "" || err == nil && port > 0
}

// checkAuthorization reports a second way to fill the Authorization header, since only one can be used.
func checkAuthorization(t Target, report func(field, text string)) {
	var ways []string
	if t.Address.Server.User != nil {
		ways = append(ways, "the user in the URL")
	}
	if t.Config.Password != "" && t.Config.Username == "" && t.Address.Server.User == nil {
		report("password", "needs a username beside it")
	}
	add := func(field, name string) {
		if ways = append(ways, name); len(ways) > 1 {
			report(field, "and "+ways[0]+" both sign in: keep one")
		}
	}
	if t.Config.Username != "" {
		add("username", "username")
	}
	if t.Config.SigV4 != "" {
		add("sigv4", "sigv4")
	}
	if t.Config.Token != "" && t.Accepts("token") {
		add("token", "token")
	}
	if t.Config.OAuth2.Given() && t.Accepts("oauth2") {
		add("oauth2", "oauth2")
		checkOAuth2(t.Config.OAuth2, report)
		if t.Config.OAuth2.TokenURL == "" && !t.IsTable() { // a catalog has a default
			report(schema.Nested("oauth2", "token_url"), "is required")
		}
	}
	for name := range t.Config.Headers {
		if strings.EqualFold(name, "Authorization") {
			add(schema.Nested("headers", name), "the Authorization header")
		}
	}
}

func checkOAuth2(c config.OAuth2, report func(field, text string)) {
	if c.ClientID == "" {
		report(schema.Nested("oauth2", "client_id"), "is required")
	}
	if c.ClientSecret == "" {
		report(schema.Nested("oauth2", "client_secret"), "is required")
	}
	if c.TokenURL == "" {
		return
	}
	switch server, err := parseServer(string(c.TokenURL)); {
	case err != nil:
		report(schema.Nested("oauth2", "token_url"), err.Error())
	case server.Scheme != "https" && server.Scheme != "http":
		report(schema.Nested("oauth2", "token_url"), "must begin with https:// or http://")
	case server.User != nil:
		report(schema.Nested("oauth2", "token_url"), "has a user name or password: give them as client_id and client_secret")
	}
}
