package upkeep

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"source-sqs/internal/iceberg/catalog"
)

// Each wait is jittered, so that replicas seldom do the same work.
const (
	compactionDelay  = 2 * time.Second        // after a commit
	historyDelay     = 200 * time.Millisecond // likewise
	idleCheck        = time.Minute            // for work that becomes due without a commit
	failurePause     = 30 * time.Second
	versionsInterval = 10 * time.Minute
	sweepInterval    = 12 * time.Hour
	logInterval      = 10 * time.Minute // between reports of one task's failures

	// busyFor is how long after its last commit a capture is taken to need the processor.
	busyFor = time.Minute
)

// Committed says that this process appended to the table. It never blocks.
func (k *Keeper) Committed() {
	k.mu.Lock()
	k.lastAppend = k.now()
	k.mu.Unlock()
	wake(k.wakeCompaction)
	wake(k.wakeHistory)
}

// Run does upkeep until ctx ends. It commits nothing until this process has appended, and stops soon after the last append.
// The tasks have separate goroutines, so that the metadata stays small during a long rewrite or sweep.
func (k *Keeper) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	tasks.Go(func() { k.keepFiles(ctx) })
	tasks.Go(func() { k.keepHistory(ctx) })
	tasks.Go(func() { k.keepSweeping(ctx) })
	tasks.Go(func() { k.keepVersions(ctx) })
	tasks.Wait()
}

func (k *Keeper) keepFiles(ctx context.Context) {
	for sleep(ctx, idleCheck, k.wakeCompaction) && sleep(ctx, compactionDelay, nil) {
		if k.attempt(ctx, task{compacting, k.compactSome}).FilesWritten > 0 {
			wake(k.wakeCompaction)
			wake(k.wakeHistory)
		}
	}
}

func (k *Keeper) compactSome(ctx context.Context) (Report, error) {
	k.mu.Lock()
	lastAppend := k.lastAppend
	k.mu.Unlock()
	if lastAppend.IsZero() || k.table.Latest() == nil {
		return Report{}, nil
	}
	return k.compactor.step(ctx, k.now().Sub(lastAppend) < busyFor)
}

// keepHistory acts only after a commit, and its own commits do not wake it.
func (k *Keeper) keepHistory(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-k.wakeHistory:
		}
		if sleep(ctx, historyDelay, nil) {
			k.tidyHistory(ctx)
		}
	}
}

func (k *Keeper) tidyHistory(ctx context.Context) {
	current := k.table.Latest()
	if current == nil {
		return
	}
	if k.merger.isDue(current) {
		k.attempt(ctx, task{merging, k.merger.merge})
	}
	if k.expirer.isDue(current) {
		k.attempt(ctx, task{expiring, k.expire})
	}
}

func (k *Keeper) keepSweeping(ctx context.Context) {
	for sleep(ctx, sweepInterval, k.sweeper.wake) && sleep(ctx, idleCheck, nil) {
		if k.table.Latest() != nil {
			k.attempt(ctx, task{sweeping, k.sweeper.sweep})
		}
	}
}

func (k *Keeper) keepVersions(ctx context.Context) {
	var tidied *catalog.Metadata
	for sleep(ctx, versionsInterval, nil) {
		if current := k.table.Latest(); current != tidied && k.attempt(ctx, task{removingVersions, k.removeOldMetadata}).Failures == 0 {
			tidied = current
		}
	}
}

// attempt runs a task in the background. If that fails, it logs now and then, and pauses.
func (k *Keeper) attempt(ctx context.Context, t task) Report {
	done, err := k.do(ctx, t)
	if err == nil || ctx.Err() != nil {
		return done
	}
	k.logFailure(t.name, err)
	sleep(ctx, failurePause, nil)
	return done
}

func (k *Keeper) logFailure(task string, err error) {
	k.mu.Lock()
	now := k.now()
	due := now.Sub(k.lastLogged[task]) >= logInterval
	if due {
		k.lastLogged[task] = now
	}
	k.mu.Unlock()
	if due {
		k.log.WithError(err).Warnf("%s failed, and will be tried again; no row is affected", task)
	}
}

func wake(sleeper chan<- struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

// sleep waits for half to one and a half times about, or to be woken. It returns false if ctx ended.
func sleep(ctx context.Context, about time.Duration, woken <-chan struct{}) bool {
	timer := time.NewTimer(about/2 + rand.N(about))
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	case <-woken:
	}
	return ctx.Err() == nil
}
