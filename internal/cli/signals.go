package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// duplicateSignalWindow is how soon a repeated signal counts as the same one. For example,
// timeout(1) signals its child and then the whole process group.
const duplicateSignalWindow = 50 * time.Millisecond

var errInterrupted = errors.New("interrupted")

// trapSignals returns a context that the first SIGINT, SIGTERM or SIGHUP cancels. A further SIGINT
// or SIGTERM ends the process at once, which loses nothing: messages in flight return to their queues.
func trapSignals() context.Context {
	// A write to a broken pipe then fails with an error, and held messages can be released.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		<-signals
		cancel(errInterrupted)
		first := time.Now()
		for next := range signals {
			// When a terminal closes, both the shell and the kernel may send SIGHUP.
			if next != syscall.SIGHUP && time.Since(first) > duplicateSignalWindow {
				os.Exit(exitFailed) // with no message, since a full stderr may be what is blocking the process
			}
		}
	}()
	return ctx
}
