package capture

import (
	"context"
	"runtime"
	"time"
)

// longestTurnWait is how long a response waits for a turn before it is read without one.
const longestTurnWait = 2 * time.Second

// turns limit how many extra pollers are between reading a response and handing its documents to the sink.
// Without them, each brief stall of a sink leaves hundreds of decoded responses in memory, at twice their size.
type turns chan struct{}

func newTurns() turns { return make(turns, 8*runtime.GOMAXPROCS(0)) }

// take reports whether the caller got a turn in time, which it must then end.
func (t turns) take(ctx context.Context, timeout time.Duration) bool {
	select {
	case t <- struct{}{}:
		return true
	default:
	}
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case t <- struct{}{}:
		return true
	case <-timer.C:
	case <-ctx.Done():
	}
	return false
}

// awaitTurn delays the reading of a response, briefly, since its messages' visibility timeout is running.
// A main poller takes no turn, so that a quiet queue never waits. Nor do stages, whose workers keep responses for long.
func (p *poller) awaitTurn(window visibilityWindow) {
	if _, direct := p.stages.Direct(); direct && p.isExtra {
		p.hasTurn = p.shared.turns.take(p.receiving, min(window.length/16, longestTurnWait))
	}
}

func (p *poller) endTurn() {
	if p.hasTurn {
		<-p.shared.turns
		p.hasTurn = false
	}
}
