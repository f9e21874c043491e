package jq

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"source-sqs/internal/capacity"
	"source-sqs/internal/jsonwalk"
	"source-sqs/internal/reject"
)

func withElements(element string, count int) []byte {
	return []byte(`{"a":[` + strings.Repeat(element+",", count) + `0],"n":1,"_meta":{}}`)
}

func TestTreeSizeIsCloseToWhatDecodeKeeps(t *testing.T) {
	var wide strings.Builder
	for i := range 100 {
		fmt.Fprintf(&wide, `"k%d":1,`, i)
	}
	inUse := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for _, element := range []string{`1`, `"text"`, `"a\n{[,"`, `{}`, `[]`, `[[[1]]]`, `{"a":1}`, `{"":{"":{"":{}}}}`, "{" + wide.String() + `"z":1}`} {
		text := withElements(element, 1<<20/len(element))
		before := inUse()
		value, _ := decode(string(text))
		kept := inUse() - before
		runtime.KeepAlive(value)
		if size := treeSize(text); size < kept*4/5 || size > kept*3 || size > len(text)*maxTreePerByte {
			t.Errorf("%.20s: estimated %d bytes, and %d are kept", element, size, kept)
		}
	}
}

func FuzzTreeSize(f *testing.F) {
	f.Add([]byte(`{"a":[1,{"b":"\"]"}],"c":[]}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		if text, ok := jsonwalk.AppendCompact(nil, input, maxDepth); ok {
			if size := treeSize(text); size < len(text) || size > len(text)*maxTreePerByte+objectSize {
				t.Errorf("estimated %d bytes for %d", size, len(text))
			}
		}
	})
}

func TestWhatCannotFitIsRejectedWithTheFix(t *testing.T) {
	for name, c := range map[string]struct {
		source Source
		want   string
	}{
		"a field that is not read": {Source{Filter: ".n == 1"}, ""},
		"the document":             {Source{Filter: ".a | length > 0"}, "reading the document takes"},
		"a value":                  {Source{Filter: ".n | [range(1e6)] | length > 0"}, "have it build less"},
		"the result":               {Source{Transform: `.n | ("x" * 1e5) as $x | {b: [range(100) | $x]}`}, "make the result smaller"},
	} {
		claim := capacity.NewPool(8<<20, 0).NewClaim()
		program, err := Compile(c.source)
		if err != nil {
			t.Fatal(err)
		}
		_, err = program.Apply(t.Context(), Memory{Claim: &claim}, nil, withElements(`{"a":1}`, 50_000), "")
		rejection, rejected := errors.AsType[*reject.Error](err)
		if c.want == "" && err != nil || c.want != "" && (!rejected || !strings.Contains(rejection.Reason, c.want) || !strings.Contains(rejection.Reason, "GOMEMLIMIT")) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if claim.Holds() {
			t.Errorf("%s: the memory was not returned", name)
		}
	}
}

func TestOnlyLargeRunsWaitForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := capacity.NewPool(8<<20, 0)
		memory := func() Memory { return Memory{Claim: new(pool.NewClaim())} }
		other := memory().Claim.NewHold(nil, 0)
		program, err := Compile(Source{Filter: ".a | length > 0", Memory: 20 << 20})
		if err != nil || !other.TryGrow(1) {
			t.Fatal(err)
		}
		large := make(chan error, cap(program.running))
		for range cap(large) {
			go func() {
				_, err := program.Apply(t.Context(), memory(), nil, withElements(`{"a":1}`, 10_000), "")
				large <- err
			}()
		}
		synctest.Wait()
		if _, err := program.Apply(t.Context(), memory(), nil, withElements(`{"a":1}`, 10), ""); err != nil || len(large) > 0 {
			t.Errorf("the small run gave %v, and %d large ones did not wait", err, len(large))
		}
		other.Release()
		for range cap(large) {
			if err := <-large; err != nil {
				t.Error(err)
			}
		}
	})
}
