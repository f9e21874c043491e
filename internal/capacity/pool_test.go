package capacity

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// Each worker waits for several kinds of memory while it holds others. A deadlock would end the bubble.
func TestHoldsStayWithinTheirPoolAndAllFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, common, share = 100, 20, 10
		pool, shares := NewPool(limit, common), []*Budget{NewBudget(share), NewBudget(share)}
		var held, refusals atomic.Int64
		var workers sync.WaitGroup
		for seed := range uint64(16) {
			workers.Go(func() {
				random, claim := rand.New(rand.NewPCG(seed, 0)), pool.NewClaim()
				holds := []Hold{claim.NewHold(shares[0], share), claim.NewHold(shares[1], share), claim.NewHold(nil, 0)}
				for range 50 {
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+random.IntN(2)*1e6)*time.Second)
					total := 0
					for i := range holds {
						if size := 1 + random.IntN(1<<random.IntN(8)); !holds[i].TryGrow(size) {
							if _, short := errors.AsType[*ShortageError](holds[i].Resize(ctx, size)); short {
								refusals.Add(1)
							}
						}
						if total += holds[i].Size(); held.Add(int64(holds[i].Size())) > limit+common+2*share {
							t.Error("more is held than there is")
						}
						time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
					}
					held.Add(int64(-total))
					for i := range holds {
						holds[i].Release()
					}
					cancel()
				}
			})
		}
		start := time.Now()
		if workers.Wait(); time.Since(start) > 1e6*time.Second {
			t.Error("a wait ended only at its deadline")
		}
		if pool.common != common || pool.turn != nil || len(pool.waiting) > 0 || refusals.Load() == 0 || !shares[0].TryTake(share) {
			t.Errorf("after %d refusals, the pool is %+v", refusals.Load(), pool)
		}
	})
}

func TestAStuckClaimHoldsUpOnlyThoseThatNeedTheTurn(t *testing.T) {
	pool := NewPool(100, 20)
	hold := func() *Hold { return new(new(pool.NewClaim()).NewHold(nil, 0)) }
	stuck := hold()
	if !stuck.TryGrow(15) || !stuck.TryGrow(100) || stuck.TryGrow(101) {
		t.Error("a claim cannot grow to exactly the limit")
	}
	if hold().TryGrow(21) || !hold().TryGrow(20) {
		t.Error("the others do not have exactly the common part")
	}
}

func TestTheSharesAddUpToTheLimit(t *testing.T) {
	for _, m := range []Memory{20 << 20, 83 << 20, 204 << 20, 1 << 30, 64 << 30} {
		pool, responses := m.NewPool(), int(For(m, 1024).ResponseBytes)
		if total := 2*responses + m.Sink(1) + m.Rejections() + m.LargeWrites() + pool.limit + pool.common; total != int(m) {
			t.Errorf("the shares of %d bytes add up to %d", m, total)
		}
	}
}

func TestAClaimThatGrowsBackIntoTheCommonPartPassesOnTheTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(100, 20)
		hold := func() *Hold { return new(new(pool.NewClaim()).NewHold(nil, 0)) }
		common, turn, waiting := hold(), hold(), hold()
		if !common.TryGrow(20) || !turn.TryGrow(5) {
			t.Fatal("no room in an empty pool")
		}
		done := make(chan error, 1)
		go func() { done <- waiting.Resize(t.Context(), 50) }()
		synctest.Wait()
		common.Release()
		turn.TryGrow(10)
		if synctest.Wait(); len(done) == 0 {
			t.Error("the turn is free, and a claim still waits for it")
		}
	})
}

func TestAHoldLeavesItsShareWhileItWaitsForThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, share := NewPool(100, 0), NewBudget(10)
		hold := func(share *Budget, most int) *Hold { return new(new(pool.NewClaim()).NewHold(share, most)) }
		stuck, large, small := hold(nil, 0), hold(share, 10), hold(share, 10)
		stuck.TryGrow(1)
		done := make(chan error, 1)
		go func() { done <- large.Resize(t.Context(), 50) }()
		if synctest.Wait(); len(done) > 0 || !small.TryGrow(10) {
			t.Error("a small input waits for a large one that waits for the pool")
		}
		stuck.Release()
		if err := <-done; err != nil || large.Size() != 50 {
			t.Errorf("holds %d bytes, after %v", large.Size(), err)
		}
	})
}
