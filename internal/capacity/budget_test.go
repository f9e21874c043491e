package capacity

import (
	"context"
	"testing"
)

func TestAShareBorrowsOnlyWhatDoesNotFit(t *testing.T) {
	common := NewBudget(10)
	first, second := NewShare(5, common), NewShare(5, common)
	if !first.TryTake(100) {
		t.Fatal("a size above every limit is not let through alone")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if second.TryTake(6) || second.Take(cancelled, 6) == nil {
		t.Error("the same bytes were lent twice")
	}
	if !second.TryTake(5) {
		t.Error("a share is held up by another, or lost bytes to a call that failed")
	}
	second.Give(5)
	if first.Give(100); !second.TryTake(15) {
		t.Error("borrowed bytes were not returned")
	}
}

func TestSharesNeverExceedTheirTotal(t *testing.T) {
	for _, memory := range []Memory{64 << 20, 102 << 20, 1 << 30} {
		for n := 1; n <= 32; n++ {
			if total := n * memory.Sink(n); total > memory.Sink(1) {
				t.Errorf("of %d bytes, %d sinks get %d", memory, n, total)
			}
			if total := int64(n) * For(memory, 1024).Divide(n).ResponseBytes; total > int64(memory)/8 {
				t.Errorf("of %d bytes, %d pools get %d", memory, n, total)
			}
		}
	}
	if got := For(Unlimited, 1024).Divide(32).ResponseBytes; got != maxResponseBytes/8 {
		t.Errorf("without a limit, a pool gets %d bytes", got)
	}
}

func TestOnlyASmallLimitIsLoweredForTheBinary(t *testing.T) {
	for limit, want := range map[Memory]Memory{20 << 20: 10 << 20, 100 << 20: 81 << 20, 204 << 20: 204 << 20, Unlimited: Unlimited} {
		if got := limit.BesideBinary(); got != want {
			t.Errorf("%d became %d, want %d", limit, got, want)
		}
	}
}
