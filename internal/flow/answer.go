package flow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/segmentio/encoding/json"
	"github.com/sirupsen/logrus"

	"source-sqs/capture"
	"source-sqs/discover"
	"source-sqs/dsm"
	"source-sqs/internal/config"
	"source-sqs/internal/connect"
	"source-sqs/spec"
)

const (
	documentationURL = "https://docs.aws.amazon.com/sqs/"

	// maxBindingMistakes is about as many as fit the 2,048 bytes of an error that Flow shows.
	maxBindingMistakes = 10
)

// answer handles the requests that have a single response.
func (s *server) answer(ctx context.Context, req *request) (*response, error) {
	switch {
	case req.Spec != nil:
		return &response{Spec: &specResponse{
			Protocol:             protocolVersion,
			ConfigSchema:         spec.EndpointSchema(),
			ResourceConfigSchema: spec.BindingSchema(),
			DocumentationURL:     documentationURL,
			ResourcePathPointers: []string{"/queueUrl"},
		}}, nil
	case req.Discover != nil:
		return discoverQueues(ctx, req.Discover)
	case req.Validate != nil:
		return s.validate(ctx, req.Validate)
	case req.Apply != nil: // a capture sets nothing up in AWS
		return &response{Applied: &applied{}}, nil
	}
	return nil, errors.New("an acknowledge request came before open")
}

func discoverQueues(ctx context.Context, req *discoverRequest) (*response, error) {
	endpoint, err := spec.ParseEndpoint(req.Config)
	if err != nil {
		return nil, err
	}
	aws, err := connect.Static(endpoint)
	if err != nil {
		return nil, err
	}
	queues, err := discover.Queues(ctx, connect.SQS(aws), endpoint.Advanced.QueuePrefix)
	if err != nil {
		return nil, err
	}
	bindings := make([]discoveredBinding, len(queues))
	for i, queue := range queues {
		resource, err := json.Marshal(queue.Resource)
		if err != nil {
			return nil, fmt.Errorf("encoding the binding of %s: %w", queue.Name, err)
		}
		bindings[i] = discoveredBinding{
			RecommendedName: queue.Name,
			ResourceConfig:  resource,
			DocumentSchema:  queue.Schema,
			Key:             queue.Key,
			ResourcePath:    resourcePath(queue.Resource),
			// Capturing empties a queue, and Flow can add what it discovers
			// unattended. So only queues that the user asked for start enabled.
			Disable: endpoint.Advanced.QueuePrefix == "",
		}
	}
	return &response{Discovered: &discovered{Bindings: bindings}}, nil
}

func (s *server) validate(ctx context.Context, req *captureSpec) (*response, error) {
	client, options, err := req.load(s.Log)
	if err != nil {
		return nil, err
	}
	warnings, err := discover.Validate(ctx, client, options.Bindings)
	for _, warning := range warnings {
		s.Log.Warn(warning)
	}
	if err != nil {
		return nil, err
	}
	paths := make([]validatedBinding, len(options.Bindings))
	for i, binding := range options.Bindings {
		paths[i].ResourcePath = resourcePath(binding)
	}
	return &response{Validated: &validated{Bindings: paths}}, nil
}

// resourcePath is what Flow itself derives from the spec's resource path pointers.
func resourcePath(binding spec.Binding) []string { return []string{binding.QueueURL} }

// load reads a capture's configuration, and reports the endpoint's mistakes and the bindings' together.
func (c *captureSpec) load(log logrus.FieldLogger) (*sqs.Client, capture.Options, error) {
	var mistakes []string
	endpoint, err := spec.ParseEndpoint(c.Config)
	if err != nil {
		mistakes = append(mistakes, err.Error())
	}
	var bindings []spec.Binding
	for i := 0; i < len(c.Bindings) && len(mistakes) < maxBindingMistakes; i++ {
		binding, err := spec.ParseBinding(c.Bindings[i].ResourceConfig)
		if err != nil {
			mistakes = append(mistakes, fmt.Sprintf("bindings[%d]: %v", i, err))
		}
		bindings = append(bindings, binding)
	}
	streams, err := dsm.Configure(endpoint.DataStreams, os.Getenv)
	if err != nil {
		mistakes = append(mistakes, err.Error())
	}
	if len(mistakes) > 0 {
		return nil, capture.Options{}, errors.New(strings.Join(mistakes, "; "))
	}
	streams.Log = log
	aws, err := connect.Static(endpoint)
	if err != nil {
		return nil, capture.Options{}, err
	}
	payloads := connect.Account{Config: aws, Endpoint: endpoint.Advanced.Endpoint}.S3(config.AWS{})
	return connect.SQS(aws), capture.Options{Bindings: bindings, S3: payloads, Log: log, Streams: dsm.New(streams)}, nil
}
