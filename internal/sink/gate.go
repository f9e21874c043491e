package sink

import (
	"context"
	"errors"
)

// ErrClosed is returned by a write to a sink that is closing or closed.
var ErrClosed = errors.New("the sink is closed")

// A Gate serves writers in their order of arrival, so that no queue starves.
type Gate struct {
	turn   chan struct{}
	room   Signal
	closed <-chan struct{}
}

// NewGate returns a Gate whose waiting writers get ErrClosed once the channel is closed.
func NewGate(closed <-chan struct{}) *Gate {
	return &Gate{turn: make(chan struct{}, 1), room: NewSignal(), closed: closed}
}

// Enter waits for the caller's turn, then calls add until it returns true, retrying after each MadeRoom.
func (g *Gate) Enter(ctx context.Context, add func() bool) error {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for !add() {
		select {
		case <-g.room:
		case <-g.closed:
			return ErrClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// MadeRoom says that the buffer has been emptied.
func (g *Gate) MadeRoom() { g.room.Notify() }

// A Signal wakes the goroutine that receives from it, now or when it next does.
type Signal chan struct{}

// NewSignal returns a Signal that is not set.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never blocks. Notifications that have not been received yet count as one.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}
