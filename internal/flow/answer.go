package flow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"source-sqs/discover"
	"source-sqs/internal/aws/connect"
	"source-sqs/internal/flow/protocol"
	"source-sqs/spec"
)

const documentationURL = "https://docs.aws.amazon.com/sqs/"

// answer handles the requests that have a single response.
func (s *server) answer(ctx context.Context, req *protocol.Request) (*protocol.Response, error) {
	switch {
	case req.Spec != nil:
		return &protocol.Response{Spec: &protocol.SpecResponse{
			Protocol:             protocol.Version,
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
		return &protocol.Response{Applied: &protocol.Applied{}}, nil
	}
	return nil, errors.New("an acknowledge request came before open")
}

func discoverQueues(ctx context.Context, req *protocol.DiscoverRequest) (*protocol.Response, error) {
	endpoint, err := spec.ParseEndpoint(req.Config)
	if err != nil {
		return nil, err
	}
	aws, err := connect.Static(endpoint)
	if err != nil {
		return nil, err
	}
	client, prefix := connect.SQS(aws), endpoint.Advanced.QueuePrefix
	queues, err := discover.Queues(ctx, client, prefix)
	if err == nil && prefix != "" { // without one, every queue is disabled
		err = discover.MarkDeadLetterQueues(ctx, client, queues)
	}
	if err != nil {
		return nil, err
	}
	bindings := make([]protocol.DiscoveredBinding, len(queues))
	for i, queue := range queues {
		resource, err := json.Marshal(queue.Resource)
		if err != nil {
			return nil, fmt.Errorf("encoding the binding of %s: %w", queue.Name, err)
		}
		bindings[i] = protocol.DiscoveredBinding{
			RecommendedName: queue.Name,
			ResourceConfig:  resource,
			DocumentSchema:  queue.Schema,
			Key:             queue.Key,
			ResourcePath:    resourcePath(queue.Resource),
			// Capturing empties a queue, and Flow can add what it discovers
			// unattended. So only queues that the user asked for start enabled.
			Disable: prefix == "" || queue.DeadLetterOf != "",
		}
	}
	return &protocol.Response{Discovered: &protocol.Discovered{Bindings: bindings}}, nil
}

func (s *server) validate(ctx context.Context, req *protocol.ValidateRequest) (*protocol.Response, error) {
	client, options, err := load(req.Capture(), s.Log)
	if err != nil {
		return nil, err
	}
	if err := checkKeys(req, options.Bindings, s.Log); err != nil {
		return nil, err
	}
	warnings, err := discover.Validate(ctx, client, options.Bindings)
	for _, warning := range warnings {
		s.Log.Warn(warning)
	}
	if err != nil {
		return nil, err
	}
	paths := make([]protocol.ValidatedBinding, len(options.Bindings))
	for i, binding := range options.Bindings {
		paths[i].ResourcePath = resourcePath(binding)
	}
	return &protocol.Response{Validated: &protocol.Validated{Bindings: paths}}, nil
}

// resourcePath is what Flow itself derives from the spec's resource path pointers.
func resourcePath(binding spec.Binding) []string { return []string{binding.QueueURL} }
