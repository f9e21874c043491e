package flow

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"source-sqs/internal/localsqs"
	"source-sqs/internal/reject"
)

func TestAStageThatRejectsEverythingFailsTheTask(t *testing.T) {
	a := newAccount(t, "orders")
	if err := a.Send("orders", slices.Repeat([]localsqs.Message{{Body: "{}"}}, 2*reject.DefaultLimit)...); err != nil {
		t.Fatal(err)
	}
	open := fmt.Sprintf(`{"open":{"capture":{"config":%s,"bindings":[{"resourceConfig":{"queueUrl":%q,"key":".id"}}]}}}`, a.config(""), a.urls[0])
	rest, runtime := io.Pipe()
	defer func() { _ = runtime.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	err := Serve(ctx, options(t, io.MultiReader(strings.NewReader(open), rest), io.Discard))

	if err == nil || !strings.Contains(err.Error(), "in a row") {
		t.Errorf("got %v", err)
	}
}
