package spec

import (
	"fmt"
	"io"
	"strings"
)

const redacted = "[redacted]"

// A Secret is text that is neither printed nor marshalled. Convert it to a string to use it.
type Secret string

// Format prints a placeholder, whatever the verb.
func (Secret) Format(f fmt.State, _ rune) {
	_, _ = io.WriteString(f, redacted)
}

// MarshalText gives a placeholder, so that structured logs do not hold the secret.
func (Secret) MarshalText() ([]byte, error) {
	return []byte(redacted), nil
}

// Check calls report, with no field, for a mistake that a server would only answer with a refusal.
func (s Secret) Check(report func(field, text string)) {
	switch text := string(s); {
	case strings.HasPrefix(text, "ENC[AES256_GCM,"):
		report("", "is still encrypted by sops: decrypt the file first")
	case text != strings.TrimSpace(text):
		report("", "begins or ends with a space or a line break: remove it")
	case strings.ContainsAny(text, "\r\n"):
		report("", "has more than one line: give the secret alone")
	}
}
