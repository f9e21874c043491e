package cli

import (
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// gcPercent trades a little of the processor for a quarter less heap than Go's 100.
const gcPercent = 50

// fitMemory makes the collector, and with it the engine's budget, follow the
// cgroup's limit. GOGC and GOMEMLIMIT still win.
func fitMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	_, _ = memlimit.Set(memlimit.WithRatio(0.8)) // without a cgroup there is nothing to follow
}
