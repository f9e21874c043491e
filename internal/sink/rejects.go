package sink

import (
	"context"
	"errors"
	"time"
)

// NewRejects starts the sink for capture.Options.Rejects, which stores every item in options.DeadLetters.
// With keepMessages each letter also holds its message, which a replay to a raw sink needs.
func NewRejects(keepMessages bool, options Options) *Sink {
	return New(noDestination{keepMessages}, options)
}

// noDestination is the Destination of a sink that writes only dead letters.
type noDestination struct{ keepMessages bool }

// Traits has one writer, so that the files are in the order in which a replay must read them.
func (d noDestination) Traits() Traits {
	return Traits{Kind: stagesPlugin, Forwards: d.keepMessages, FlushBytes: 4 << 20, FlushAge: 100 * time.Millisecond, Writers: 1, onlyLetters: true}
}

func (noDestination) Check(context.Context) error         { return nil }
func (noDestination) Write(context.Context, *Batch) error { return errors.ErrUnsupported }
func (noDestination) Close() error                        { return nil }
