// Package pipeline builds and runs a capture from a configuration. Every command that reads
// queues or writes to a sink gets its clients, sinks and start-up checks here.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/sirupsen/logrus"

	"source-sqs/dsm"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/sqs/sqsmodel"
)

// defaultName names a pipeline that has no queue to be named after.
const defaultName = "source-sqs"

// Options are the inputs of a pipeline that are not in its configuration.
type Options struct {
	Profile string // an AWS profile; empty for the default
	Stdout  io.Writer
	Log     *logrus.Logger
}

// A Pipeline creates the clients and sinks for a validated configuration. It is not safe for concurrent use.
type Pipeline struct {
	config.File
	options Options
	getenv  func(string) string
	account *connect.Account // nil until something needs AWS
	clients *clients         // nil until something needs a binding's client

	regionInferred bool // no setting gives a default region

	// These are set in a pipeline that has only the bindings of one place.
	claims         *claims
	boundElsewhere []sqsmodel.Queue // the queues in its region that have a binding with another role
}

// New returns a pipeline that takes what the configuration leaves out from the environment. It calls no server.
func New(file config.File, options Options) *Pipeline {
	if len(file.Bindings) > 0 {
		file.Pipeline = cmp.Or(file.Pipeline, defaultPipeline(file.Bindings[0]))
	}
	file.Pipeline = cmp.Or(file.Pipeline, defaultName)
	file.LogSecretFiles(options.Log)
	return &Pipeline{File: file, options: options, getenv: os.Getenv}
}

// NewIsolated returns a pipeline that ignores the environment, so that no setting there can direct it to real queues.
func NewIsolated(file config.File, options Options) (*Pipeline, error) {
	cfg, err := connect.Static(file.Endpoint)
	if err != nil {
		return nil, err
	}
	p := New(file, options)
	p.getenv = func(string) string { return "" }
	p.account = &connect.Account{Config: cfg, Endpoint: file.Advanced.Endpoint}
	return p, nil
}

// Streams returns a new Data Streams monitor.
func (p *Pipeline) Streams() (*dsm.Monitor, error) {
	options, err := dsm.Configure(p.DataStreams, p.getenv)
	if err != nil {
		return nil, err
	}
	options.Log = p.options.Log
	return dsm.New(options), nil
}

// loadAccount loads the AWS credentials on its first call. It uses region only if none is configured.
func (p *Pipeline) loadAccount(ctx context.Context, region string) (connect.Account, error) {
	if p.account == nil {
		endpoint := p.Endpoint
		cfg, err := connect.Ambient(ctx, endpoint, p.options.Profile, p.KeyFiles)
		if errors.Is(err, connect.ErrNoRegion) && region != "" {
			endpoint.Region, p.regionInferred = region, true
			cfg, err = connect.Ambient(ctx, endpoint, p.options.Profile, p.KeyFiles)
		}
		if err != nil {
			return connect.Account{}, err
		}
		p.account = &connect.Account{Config: cfg, Endpoint: endpoint.Advanced.Endpoint, ExternalIDFiles: p.ExternalIDFiles}
	}
	return *p.account, nil
}
