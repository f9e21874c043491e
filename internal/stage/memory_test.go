package stage

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/klauspost/compress/zstd"

	"source-sqs/document"
	"source-sqs/internal/capacity"
	"source-sqs/spec"
)

func megabyteBody() string { return `{"pad":"` + strings.Repeat("x", 1<<20) + `"}` }

func TestADocumentWhoseCopiesCannotFitIsRejected(t *testing.T) {
	hashed := spec.Binding{Mask: spec.Mask{"c": spec.MaskHash}}
	for name, c := range map[string]struct {
		binding  spec.Binding
		sinks    []SinkRule
		body     string
		rejected bool
	}{
		"sinks that share it":     {sinks: make([]SinkRule, 32), body: megabyteBody()},
		"sinks that each copy it": {sinks: slices.Repeat([]SinkRule{{Transform: ".n = 1"}}, 32), body: megabyteBody(), rejected: true},
		"few hashes":              {binding: hashed, body: `{"c":1,"a":` + megabyteBody() + `}`},
		"many hashes":             {binding: hashed, body: `{"a":[` + strings.Repeat(`{"c":1},`, 1<<17) + `0]}`, rejected: true},
		"escapes":                 {body: strings.Repeat("\x01", 2<<20), rejected: true},
	} {
		s := bind(t, Options{Memory: 32 << 20, Sinks: c.sinks}, c.binding)
		results, err := collect(s.Run(t.Context(), withBody(c.body)))
		if err != nil || len(results) != 1 {
			t.Fatalf("%s: %d results, and error %v", name, len(results), err)
		}
		if rejection := results[0].Rejection; (rejection != nil) != c.rejected || c.rejected && !strings.Contains(rejection.Reason, "GOMEMLIMIT") {
			t.Errorf("%s: the rejection is %v", name, rejection)
		}
	}
}

func TestAWindowAndADocumentMustFitTogether(t *testing.T) {
	for window, rejected := range map[int]bool{1 << 20: false, 8 << 20: true, 16 << 20: true} {
		var packed bytes.Buffer
		w, _ := zstd.NewWriter(&packed, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1))
		if _, err := w.Write([]byte(`{"pad":"` + strings.Repeat("x", 3<<19) + `"}`)); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		const memory = 24 << 20
		s := bind(t, Options{Memory: memory}, spec.Binding{Decode: []spec.Encoding{"base64", "zstd"}})
		messages, done := []*document.Message{withBody(base64.StdEncoding.EncodeToString(packed.Bytes()))}, make(chan struct{})
		s.runner.NewWorkers(capacity.For(memory, 1024), nil).Start(t.Context(), s, messages, func(lane *Lane) {
			results, err := collect(lane.Jobs[0].Results(t.Context()))
			if err != nil || len(results) != 1 || lane.claim.Holds() {
				t.Errorf("a window of %d: %d results, error %v, and the claim is %+v", window, len(results), err, lane.claim)
			} else if r := results[0].Rejection; (r != nil) != rejected || rejected && !strings.Contains(r.Reason, "GOMEMLIMIT") {
				t.Errorf("a window of %d: the rejection is %v", window, r)
			}
		}, func() { close(done) })
		<-done
	}
}

func TestLargeDocumentsTakeTurns(t *testing.T) {
	for name, c := range map[string]struct{ body, transform string }{
		"as it arrives":     {megabyteBody(), ""},
		"after a transform": {"{}", `.pad = "x" * 1e6`},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const memory, messages = 32 << 20, 8
				s := bind(t, Options{Memory: memory}, spec.Binding{Transform: c.transform})
				workers, sinkIsFull := s.runner.NewWorkers(capacity.For(memory, 1024), nil), make(chan struct{})
				var given atomic.Int32
				for range messages {
					workers.Start(t.Context(), s, []*document.Message{withBody(c.body)}, func(lane *Lane) {
						for result, err := range lane.Jobs[0].Results(t.Context()) {
							if err == nil && len(result.Document) > 1e6 {
								given.Add(1)
							}
							<-sinkIsFull
						}
					}, func() {})
				}
				if synctest.Wait(); given.Load() != 1 {
					t.Errorf("%d documents wait for the sink, and there is room for one", given.Load())
				}
				close(sinkIsFull)
				if synctest.Wait(); given.Load() != messages {
					t.Errorf("got %d documents", given.Load())
				}
			})
		})
	}
}
