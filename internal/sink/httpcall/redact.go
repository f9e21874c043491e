package httpcall

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"source-sqs/internal/logging"
)

const (
	maxExcerpt = 2000 // characters
	// shortestPart keeps the "v1" of a path from being struck out of every message.
	shortestPart = 4
)

// Redact strikes the configured secrets out of what the server said.
func (c *Client) Redact(text string) string { return c.secrets.Replace(text) }

// Excerpt makes the start of what the server said into one printable line, without the secrets.
func (c *Client) Excerpt(body []byte) string {
	// Redacted before it is shortened, which could leave half a secret.
	text := fmt.Sprintf("%.*s", maxExcerpt, c.Redact(string(body[:min(len(body), defaultMaxBytes)])))
	return logging.Printable(strings.Join(strings.Fields(text), " "))
}

// urlSecrets gives the path and query, as sent and as a server would decode them.
func urlSecrets(server *url.URL) []string {
	query, _ := url.QueryUnescape(server.RawQuery)
	secrets := []string{server.RawQuery, query}
	if server.Path != "/" {
		secrets = append(secrets, server.Path, server.EscapedPath())
	}
	return secrets
}

// redactor strikes out each secret, and each run of letters and digits in one:
// a server may echo only the token of "Bearer TOKEN", or escape the punctuation.
func redactor(secrets []string) *strings.Replacer {
	var parts []string
	for _, secret := range secrets {
		if secret != "" {
			parts = append(parts, secret)
		}
		for run := range strings.FieldsFuncSeq(secret, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if len(run) >= shortestPart {
				parts = append(parts, run)
			}
		}
	}
	slices.SortFunc(parts, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // the first match wins
	var pairs []string
	for _, part := range parts {
		pairs = append(pairs, part, "[redacted]")
	}
	return strings.NewReplacer(pairs...)
}
