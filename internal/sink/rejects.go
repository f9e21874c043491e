package sink

import (
	"context"
	"errors"
	"time"
)

// NewRejects starts the sink for capture.Options.Rejects, which stores every item in
// options.DeadLetters. Kind is that of the sink that takes the capture's other documents.
func NewRejects(kind string, options Options) *Sink { return startRejects(kind, options, nil) }

// NewRejects is like the function, with the options of s. The letters and
// the failures of the new sink show in the DeadLettered and LastError of s.
func (s *Sink) NewRejects() *Sink { return startRejects(s.Name(), s.options, s.deadLetters) }

func startRejects(kind string, options Options, letters *letterStatus) *Sink {
	return start(noDestination{kind}, Options{DeadLetters: options.DeadLetters, WriteTimeout: options.WriteTimeout, Log: options.Log}, letters)
}

// noDestination is the Destination of a sink that writes only dead letters.
type noDestination struct{ kind string }

// Traits has one writer, so that the files are in the order in which a replay must read them.
func (d noDestination) Traits() Traits {
	return Traits{Kind: d.kind, FlushBytes: 4 << 20, FlushAge: 100 * time.Millisecond, Writers: 1, onlyLetters: true}
}

func (noDestination) Check(context.Context) error         { return nil }
func (noDestination) Write(context.Context, *Batch) error { return errors.ErrUnsupported }
func (noDestination) Close() error                        { return nil }
