package flow

import (
	"context"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"

	"source-sqs/capture"
	"source-sqs/internal/flow/protocol"
	"source-sqs/internal/status"
	"source-sqs/spec"
)

// open captures until the runtime hangs up, ctx ends or something fails.
func (s *server) open(ctx context.Context, c *protocol.CaptureSpec) error {
	client, options, err := load(c, s.Log)
	if err != nil {
		return err
	}
	if err := s.respond(ctx, &protocol.Response{Opened: &protocol.Opened{ExplicitAcknowledgements: true}}); err != nil {
		return err
	}
	s.Log.WithFields(logrus.Fields{"version": s.Version, "queues": len(options.Bindings)}).Info("Capture started")
	session := protocol.StartSession(ctx, s.codec, s.Out)
	session.LogWrites(s.Log)

	if len(options.Bindings) == 0 {
		// Flow would restart the process if it exited, so wait.
		statusLog(s.Log).Info("Idle: no binding is enabled")
		select {
		case <-session.Done():
		case <-ctx.Done():
		}
		return session.Close(ctx)
	}

	engine := capture.New(client, session, options)
	snapshot := func() status.Snapshot {
		current := status.FromStats(engine.Stats())
		current.HasStages = slices.ContainsFunc(options.Bindings, spec.Binding.HasStages)
		return current
	}

	var reporter sync.WaitGroup
	defer reporter.Wait()
	running, stopReporting := context.WithCancel(ctx)
	defer stopReporting()
	reporter.Go(func() { reportStatus(running, statusLog(s.Log), snapshot) })

	return engine.Run(ctx)
}
