package sink

import (
	"context"
	"errors"
	"time"
)

// NewRejects starts the sink for the items that stages reject, which stores each in options.DeadLetters.
func NewRejects(options Options) *Batcher { return New(noDestination{}, options) }

// noDestination is the Destination of a sink that writes only dead letters.
type noDestination struct{}

// Traits has one writer, so that the files are in the order in which a replay must read them.
func (noDestination) Traits() Traits {
	return Traits{Kind: stagesPlugin, FlushBytes: 4 << 20, FlushAge: 100 * time.Millisecond, Writers: 1, onlyLetters: true}
}

func (noDestination) Check(context.Context) error         { return nil }
func (noDestination) Write(context.Context, *Batch) error { return errors.ErrUnsupported }
func (noDestination) Close() error                        { return nil }
