package simulation

import (
	"context"
	"io"
	_ "unsafe" // for go:linkname

	"source-sqs/capture"
	_ "source-sqs/internal/flow" // has the functions that are linked below
	"source-sqs/internal/sink/stream"
)

// Package flow exports only Serve, which dials real sockets and so cannot run on a virtual
// clock. These declarations link to its session, and must match the ones in that package.

type (
	flowCodec   interface{ opaque() }
	flowSession struct{ *stream.Writer } // only the first field is used here
)

//go:linkname newFlowCodec source-sqs/internal/flow.newCodec
func newFlowCodec(name string, in io.Reader) (flowCodec, error)

//go:linkname startFlowSession source-sqs/internal/flow.startSession
func startFlowSession(ctx context.Context, c flowCodec, out io.Writer) *flowSession

//go:linkname closeFlowSession source-sqs/internal/flow.(*session).Close
func closeFlowSession(s *flowSession, ctx context.Context) error //nolint:revive // A method's receiver comes first.

func (s *flowSession) Close(ctx context.Context) error { return closeFlowSession(s, ctx) }

// newFlowSession returns the sink that a capture has under Flow.
func newFlowSession(ctx context.Context, codec string, in io.Reader, out io.Writer) (capture.Sink, error) {
	c, err := newFlowCodec(codec, in)
	if err != nil {
		return nil, err
	}
	return startFlowSession(ctx, c, out), nil
}
