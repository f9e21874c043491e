package httpsink

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// secretName matches the name of a header or query parameter that carries a credential.
	secretName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|pwd|cookie|sig|credential|session|^code$`)
	// plainHeader matches the name of a header that never does.
	plainHeader = regexp.MustCompile(`(?i)^(?:accept|content-|user-agent$|cache-control$)`)
	// authScheme is the "Bearer " before a token.
	authScheme = regexp.MustCompile(`^[A-Za-z]+ +`)

	alphanumeric = regexp.MustCompile(`[\pL\pN]+`)
	// random matches a run that is unlikely to be a word, a version or a date:
	// it has digits among letters, or changes case often, or is very long.
	random = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\pL.*\pN.*\pN.*\pL|\pN.*\pL.*\pL.*\pN|^\pL{4,}\pN|\pN\pL{4,}$|\pL\pN{4}|\pN{4}\pL|\pN{9}|(?:\p{Ll}\p{Lu}.*){3}|.{16}`)
	})
)

// Redact removes the configured secrets from what the server said.
func (c *Client) Redact(text string) string { return c.credentials().redactor.Replace(text) }

// hide removes from a refusal a secret that was not configured, but was sent with the request.
func (r *Response) hide(secret string) {
	if secret != "" && !r.OK() {
		r.Body = []byte(redactor([]string{secret}).Replace(string(r.Body)))
	}
}

// urlSecrets returns the path segments and query values that may be credentials.
func urlSecrets(server *url.URL) (secrets []string) {
	for segment := range strings.SplitSeq(server.Path, "/") {
		if looksRandom(segment) || secretName.MatchString(segment) && strings.ContainsAny(segment, "-_") {
			secrets = append(secrets, segment)
		}
	}
	for parameter := range strings.SplitSeq(server.RawQuery, "&") {
		name, raw, paired := strings.Cut(parameter, "=")
		if !paired {
			name, raw = "", name
		}
		if value, _ := url.QueryUnescape(raw); secretName.MatchString(name) || looksRandom(cmp.Or(value, raw)) {
			secrets = append(secrets, raw, value)
		}
	}
	return secrets
}

// headerSecret returns the credential in a header, or "" if it has none.
func headerSecret(name, value string) string {
	if secretName.MatchString(name) || !plainHeader.MatchString(name) && looksRandom(value) {
		return authScheme.ReplaceAllString(value, "")
	}
	return ""
}

func looksRandom(text string) bool {
	return slices.ContainsFunc(alphanumeric.FindAllString(text, -1), random().MatchString)
}

// redactor replaces each secret, plain or URL-encoded, and each random-looking
// part of one, since a server may escape the punctuation in some other way.
func redactor(secrets []string) *strings.Replacer {
	var parts []string
	for _, secret := range secrets {
		if secret != "" {
			parts = append(parts, secret, url.QueryEscape(secret), url.PathEscape(secret))
		}
		for _, run := range alphanumeric.FindAllString(secret, -1) {
			if random().MatchString(run) {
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
