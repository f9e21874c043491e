package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"source-sqs/capture"
	"source-sqs/dsm"
	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/dlq"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/file"
	"source-sqs/internal/sink/opensearch"
	s3sink "source-sqs/internal/sink/s3"
	"source-sqs/internal/sink/sinkurl"
	sqssink "source-sqs/internal/sink/sqs"
	"source-sqs/internal/sink/stdout"
	"source-sqs/internal/sink/webhook"
	"source-sqs/internal/sqs/lookup"
	"source-sqs/internal/sqs/queueurl"
	"source-sqs/spec"
)

// sinkOptions are what a sink needs beside the settings.
type sinkOptions struct {
	stdout   io.Writer
	streams  *dsm.Monitor  // may be nil
	patience time.Duration // with a passing failure at the start; zero is without end
	failing  *atomic.Int32 // if not nil, counts the checks at the start that are failing

	// limitRejections applies max_consecutive_rejections. A replay does not: what is rejected stays in its file.
	limitRejections bool
}

// An outlet is an open sink, and the parts of it that keep figures.
type outlet struct {
	sink    capture.Sink
	batcher *sink.Sink  // the same; nil for stdout
	letters *dlq.Writer // nil without a dead-letter queue
}

// openSink returns the settings' sink once it and its dead-letter queue have passed their checks.
// It signs in to AWS only if one of them needs that. The caller closes the sink.
func (a *app) openSink(ctx context.Context, s *settings, options sinkOptions) (*outlet, error) {
	address, err := sinkurl.Parse(string(s.Sink.URL))
	if err != nil {
		return nil, usagef("--sink %w", err)
	}
	if address.Kind == sinkurl.Stdout {
		if discards(options.stdout) {
			a.log.Warn("Standard output is closed or is " + os.DevNull + ", so the documents are discarded")
		}
		if s.DLQ != (config.DLQ{}) {
			a.log.Warn("The dead-letter queue is not used, since standard output rejects no document")
		}
		return &outlet{sink: stdout.New(options.stdout)}, nil
	}

	a.warnAboutSink(s)
	a.warnAboutDLQ(s)
	letters, err := s.deadLetters(ctx)
	if err != nil {
		return nil, err
	}
	var destination sink.Destination
	making := probe{"sink", address, func(context.Context) (err error) {
		destination, err = a.destination(ctx, s, address) // which looks up a queue's name
		return err
	}, func(err error) bool { return !awserr.Outage(err) }}
	if err := a.await(ctx, options, []probe{making}); err != nil {
		return nil, err
	}
	shared := sink.Options{
		MaxRetries:   s.Sink.MaxRetries,
		FlushBytes:   s.Sink.FlushBytes,
		FlushAge:     time.Duration(s.Sink.FlushAge),
		WriteTimeout: time.Duration(s.Sink.WriteTimeout),
		Streams:      options.streams,
		Log:          a.log,
	}
	if options.limitRejections {
		shared.MaxConsecutiveRejections = *cmp.Or(s.Sink.MaxConsecutiveRejections, new(sink.DefaultMaxConsecutiveRejections))
	}
	probes := []probe{sinkProbe(address, destination)}
	if letters != nil {
		shared.DeadLetters, probes = letters, append(probes, s.letterProbe(letters))
	}
	if err := a.await(ctx, options, probes); err != nil {
		return nil, errors.Join(err, destination.Close())
	}
	batcher := sink.New(destination, shared)
	return &outlet{sink: batcher, batcher: batcher, letters: letters}, nil
}

// warnAboutSink logs, and returns, the likely mistakes in the sink's URL.
func (a *app) warnAboutSink(s *settings) []string {
	address := s.Sink.Address()
	return a.warnAbout("The sink's URL", address.Warnings(address.Kind == sinkurl.S3))
}

// warnAboutDLQ does the same for the dead-letter queue's.
func (a *app) warnAboutDLQ(s *settings) []string {
	return a.warnAbout("The dead-letter queue's URL", s.DLQ.Address().Warnings(true))
}

func (a *app) warnAbout(subject string, mistakes []string) (warnings []string) {
	for _, mistake := range mistakes {
		warning := subject + " " + mistake
		a.log.Warn(warning)
		warnings = append(warnings, warning)
	}
	return warnings
}

// destination makes any kind but stdout.
func (a *app) destination(ctx context.Context, s *settings, address sinkurl.Address) (sink.Destination, error) {
	access := s.Sink.Access
	access.Region = cmp.Or(queueurl.RegionOf(address.Queue), access.Region)
	var account connect.Account
	if address.Kind == sinkurl.S3 || address.Kind == sinkurl.SQS || s.Sink.SigV4 != "" {
		var err error
		if account, err = s.account(ctx, cmp.Or(access.Region, connect.DefaultRegion)); err != nil {
			return nil, err
		}
	}
	switch address.Kind {
	case sinkurl.File:
		return file.New(address.Path, s.Sink, a.log), nil
	case sinkurl.HTTP:
		if slices.ContainsFunc(s.Bindings, func(b spec.Binding) bool { return address.Beside(b.QueueURL) }) {
			return nil, usagef("--sink %w", sinkurl.ErrQueueURL)
		}
		return webhook.New(address.Server, s.Sink), nil
	case sinkurl.OpenSearch:
		return opensearch.New(address.Server, address.Index, s.Sink, account.With(access))
	case sinkurl.S3:
		return s3sink.New(account.S3(access), address.Bucket, address.Prefix, s.Sink)
	default:
		client := account.SQS(access)
		queueURL, err := lookup.Resolve(ctx, client, address.Queue)
		if err != nil {
			return nil, fmt.Errorf("finding the sink's queue: %w", err)
		}
		if err := s.refuseLoop(ctx, client, queueURL); err != nil {
			return nil, err
		}
		return sqssink.New(client, queueURL), nil
	}
}

// deadLetters returns nil if the settings have no dead-letter queue.
func (s *settings) deadLetters(ctx context.Context) (*dlq.Writer, error) {
	if s.DLQ == (config.DLQ{}) {
		return nil, nil
	}
	account, err := s.letterAccount(ctx)
	if err != nil {
		return nil, err
	}
	return dlq.NewWriter(account, s.DLQ, s.Pipeline)
}

// letterAccount signs in to AWS only if dead letters are kept in a bucket.
func (s *settings) letterAccount(ctx context.Context) (connect.Account, error) {
	if s.DLQ.Address().Kind != sinkurl.S3 {
		return connect.Account{}, nil
	}
	return s.account(ctx, cmp.Or(s.DLQ.Region, connect.DefaultRegion))
}

// discards reports whether out is the null device, which Go also opens in place of a closed stdout.
func discards(out io.Writer) bool {
	f, ok := out.(*os.File)
	if !ok {
		return false
	}
	ours, err := f.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(ours, null)
}
