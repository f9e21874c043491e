package postgres

import (
	"errors"
	"testing"
)

func TestAFailureToConnectIsOneLineWithoutRepeats(t *testing.T) {
	for text, want := range map[string]string{
		"failed:\n\ta: refused\n\ta: refused\n\tb: timeout": "failed: a: refused; b: timeout",
		"failed: a: refused": "failed: a: refused",
	} {
		if got := (connectError{errors.New(text)}).Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
