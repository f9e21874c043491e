// Package flow is the connector that Estuary Flow runs: it answers Flow's requests, and captures into its session.
package flow

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sirupsen/logrus"

	"source-sqs/internal/flow/protocol"
)

// Options configure [Serve].
type Options struct {
	In  io.Reader
	Out io.Writer
	// Codec is the value of FLOW_RUNTIME_CODEC: proto, json, or empty to detect it.
	Codec string
	// Log must write to something that is safe for concurrent use, as a file is.
	Log     *logrus.Logger
	Version string
}

type server struct {
	Options
	codec protocol.Codec
}

// Serve answers requests until the input or ctx ends, either of which is a
// clean stop. It logs nothing after it returns, so the caller's report of its
// error is the last line, which is the one that Flow shows.
//
// A read or write that is blocked when Serve returns is left behind. If Out is
// standard output, the process must catch SIGPIPE in order to stop cleanly.
func Serve(ctx context.Context, options Options) error {
	s := server{Options: options}
	err := s.serve(ctx)
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		return nil
	}
	return protocol.IgnoreEOF(err)
}

func (s *server) serve(ctx context.Context) (err error) {
	s.codec, err = unlessDone(ctx, func() (protocol.Codec, error) { return protocol.NewCodec(s.Codec, s.In) })
	if err != nil {
		return err
	}
	for {
		req, err := unlessDone(ctx, s.codec.Read)
		if err != nil {
			return err
		}
		if err := req.Check(); err != nil {
			return err
		}
		if req.Open != nil {
			return s.open(ctx, &req.Open.Capture)
		}
		resp, err := s.answer(ctx, req)
		if err != nil {
			return err
		}
		if err := s.respond(ctx, resp); err != nil {
			return err
		}
	}
}

func (s *server) respond(ctx context.Context, resp *protocol.Response) error {
	frame, err := s.codec.Encode(resp)
	if err != nil {
		return fmt.Errorf("encoding a response: %w", err)
	}
	if _, err := unlessDone(ctx, func() (int, error) { return s.Out.Write(frame) }); err != nil {
		return fmt.Errorf("writing a response: %w", err)
	}
	return nil
}

// unlessDone waits for a call that cannot be interrupted, and abandons it if ctx ends first.
func unlessDone[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var (
		result, zero T
		returned     = make(chan error, 1)
	)
	go func() {
		var err error
		result, err = call()
		returned <- err
	}()
	select {
	case err := <-returned:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
