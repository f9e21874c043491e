package capture

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAResponseWaitsForATurnOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, began := make(turns, 1), time.Now()
		if !turns.take(t.Context(), time.Second) || time.Since(began) != 0 {
			t.Fatal("a free turn was not taken at once")
		}
		if turns.take(t.Context(), time.Second) || time.Since(began) != time.Second {
			t.Fatalf("the wait for a turn that never ended took %v", time.Since(began))
		}
		time.AfterFunc(time.Millisecond, func() { <-turns })
		if !turns.take(t.Context(), time.Second) {
			t.Error("a turn that ended was not passed on")
		}
	})
}
