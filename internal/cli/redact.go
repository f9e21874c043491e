package cli

import (
	"strconv"
	"strings"
)

// redactArguments removes, from a message that may quote the command line, the passwords,
// tokens and queries of its URLs. It parses no URL, since a malformed one is the likeliest to be quoted.
func redactArguments(message string, args []string) string {
	for _, arg := range args {
		scheme, rest, isURL := strings.Cut(arg, "://")
		if !isURL {
			rest = arg
		}
		if at := strings.LastIndexByte(rest, '@'); at >= 0 {
			user, password, hasPassword := strings.Cut(rest[:at], ":")
			if !isURL {
				user = user[strings.LastIndexByte(user, '=')+1:] // without any --flag=
			}
			switch {
			case hasPassword && (isURL || user != "file"):
				message = redactAfter(message, user+":", password)
			case isURL && !strings.Contains(rest[:at], "/"):
				message = redactAfter(message, "/", user)
			}
		}
		// Outside HTTP a query has options, such as a table's name, of which only a password is secret.
		_, query, _ := strings.Cut(rest, "?")
		if isURL && (strings.Contains(strings.ToLower(scheme), "http") || strings.Contains(strings.ToLower(query), "password")) {
			message = redactAfter(message, "?", query)
		}
	}
	return message
}

// redactAfter replaces a secret wherever it follows prefix: plain or escaped, and whole
// or cut short by a closing quote or the end of the message.
func redactAfter(message, prefix, secret string) string {
	escapedPrefix, escapedSecret := escaped(prefix), escaped(secret)
	var redacted strings.Builder
	for message != "" {
		size, kept := secretAtStart(message, prefix, secret), prefix
		if n := secretAtStart(message, escapedPrefix, escapedSecret); n > size {
			size, kept = n, escapedPrefix
		}
		if size == 0 {
			redacted.WriteByte(message[0])
			message = message[1:]
			continue
		}
		redacted.WriteString(kept + "[redacted]")
		message = message[size:]
	}
	return redacted.String()
}

// secretAtStart returns the length of the prefix and the secret with which text begins, or 0.
func secretAtStart(text, prefix, secret string) int {
	rest, found := strings.CutPrefix(text, prefix)
	if !found {
		return 0
	}
	if n := sharedLength(rest, secret); n > 0 && (n == len(secret) || n == len(rest) || rest[n] == '"') {
		return len(prefix) + n
	}
	return 0
}

// escaped spells text as %q does, without the quotes.
func escaped(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// sharedLength is the length of the longest prefix of both.
func sharedLength(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
