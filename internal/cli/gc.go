package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"source-sqs/internal/capacity"
)

// A capture makes garbage quickly and keeps little, so a fixed GOGC either collects
// a small heap too often or lets a large one double. The collector runs after
// garbageAllowance instead, within these limits on GOGC.
const (
	garbageAllowance    = 12 << 20
	garbagePerGoroutine = 8 << 10 // raises the allowance where thousands of stacks make each collection slow
	minGCPercent        = 30
	maxGCPercent        = 400
)

// limitMemory makes the collector, and with it the engine's budget, follow the
// cgroup's limit. GOGC and GOMEMLIMIT take precedence, but a small limit is lowered to leave room for the binary.
func limitMemory() {
	_, _ = memlimit.Set(memlimit.WithRatio(0.8)) // without a cgroup there is nothing to follow
	debug.SetMemoryLimit(int64(capacity.ProcessMemory().BesideBinary()))
	if os.Getenv("GOGC") == "" {
		tuneGC(struct{}{})
	}
}

// tuneGC sets the next collection's goal, and runs again after it.
func tuneGC(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	live, stacks := int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
	percent := 100 * max(garbageAllowance, garbagePerGoroutine*int64(runtime.NumGoroutine())) / max(1, live+stacks)
	debug.SetGCPercent(int(min(max(percent, minGCPercent), maxGCPercent)))
	runtime.AddCleanup(new(*byte), tuneGC, struct{}{})
}
