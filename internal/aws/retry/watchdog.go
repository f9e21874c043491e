package retry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// minProgress is how many bytes of a body must arrive in each CallTimeout.
const minProgress = 64 << 10

var (
	errTimeout = errors.New("no answer in time")
	errTooSlow = fmt.Errorf("the response brought less than %d KiB in %v", minProgress>>10, CallTimeout)
)

// A Watchdog times one call. It is meant to be a field of the caller's response, which saves an allocation.
type Watchdog struct {
	Body io.ReadCloser // set by the caller once the headers have arrived

	ctx       context.Context
	cancel    context.CancelCauseFunc
	timer     *time.Timer
	remaining int // bytes that must arrive before the timer is reset
}

// Start returns the context for the call, which is cancelled unless Pause is called within timeout.
func (w *Watchdog) Start(ctx context.Context, timeout time.Duration) context.Context {
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(timeout, func() { w.cancel(errTimeout) })
	return w.ctx
}

// Pause stops the timer until the next Read.
func (w *Watchdog) Pause() {
	w.timer.Stop()
	w.remaining = 0
}

// Read reads from Body, and fails if that arrives too slowly.
func (w *Watchdog) Read(p []byte) (int, error) {
	if w.remaining <= 0 {
		w.remaining = minProgress
		w.timer.Reset(CallTimeout)
	}
	n, err := w.Body.Read(p)
	w.remaining -= n
	if err != io.EOF && errors.Is(w.Cause(err), errTimeout) {
		err = errTooSlow
	}
	return n, err
}

// Cause replaces err with a timeout error if the watchdog cancelled the call.
func (w *Watchdog) Cause(err error) error {
	if err != nil && errors.Is(context.Cause(w.ctx), errTimeout) {
		return errTimeout
	}
	return err
}

// Close ends the call and frees its connection.
func (w *Watchdog) Close() {
	w.timer.Stop()
	if w.Body != nil {
		_ = w.Body.Close() // nothing was written to it
	}
	w.cancel(nil)
}
