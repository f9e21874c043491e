package jq

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestCancellationIsNotARejection(t *testing.T) {
	program, err := Compile(Source{Filter: `def f: f; f`})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	b := newBudget(ctx, program.limit, Memory{}, nil)
	cancel()
	if _, _, err := program.filter.first(b, []byte(`{"_meta":{}}`)); !errors.Is(err, context.Canceled) {
		t.Errorf("a run gave %v", err)
	}
	if _, err := program.Apply(ctx, Memory{}, nil, []byte(`{"_meta":{}}`), ""); !errors.Is(err, context.Canceled) {
		t.Errorf("Apply gave %v", err)
	}
}

func TestConcurrentRunsShareNothing(t *testing.T) {
	program, err := Compile(Source{Filter: `.p as $p | "x" * 1e5 * .size | test($p) | not`, Transform: `{a: 1, c: 3, _meta: {b: 2}} | del(.c)`})
	if err != nil {
		t.Fatal(err)
	}
	first := program.filter.code.Load()
	var group errgroup.Group
	for i := range 200 {
		group.Go(func() error {
			document := fmt.Sprintf(`{"p":"^%0200d","size":%d,"_meta":{"part":%d}}`, i, 1+i/190*50, i)
			result, err := program.Apply(t.Context(), Memory{}, nil, []byte(document), "")
			if want := fmt.Sprintf(`{"a":1,"_meta":{"part":%d,"b":2}}`, i); string(result.Document) != want {
				t.Errorf("got %s, want %s", result.Document, want)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
	if program.filter.code.Load() == first {
		t.Error("the cache of computed regular expressions was never emptied")
	}
}
