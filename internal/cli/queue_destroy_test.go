package cli

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func ask(ctx context.Context, keyboard io.Reader) bool {
	cmd := &cobra.Command{}
	cmd.SetContext(ctx)
	cmd.SetIn(keyboard)
	cmd.SetErr(io.Discard)
	return confirm(cmd, "Purge it?")
}

func TestOnlyYesConfirms(t *testing.T) {
	for typed, want := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "n\n": false, "yellow\n": false, "y": false, "": false} {
		if got := ask(t.Context(), strings.NewReader(typed)); got != want {
			t.Errorf("%q: got %t", typed, got)
		}
	}
}

func TestSignalEndsTheQuestion(t *testing.T) {
	silent, keys := io.Pipe()
	defer keys.CloseWithError(nil)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if ask(ctx, silent) {
		t.Error("a signal was treated as a yes")
	}
}
