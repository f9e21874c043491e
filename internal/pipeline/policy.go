package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"source-sqs/internal/aws/connect"
	"source-sqs/internal/config"
	"source-sqs/internal/policy"
	"source-sqs/internal/sink/destinations"
)

// WithEnvironment returns the configuration with the region and the endpoint that a capture would use. It loads no credentials.
func (p *Pipeline) WithEnvironment(ctx context.Context) (config.File, error) {
	cfg, err := connect.Load(ctx, awsconfig.WithRegion(p.Region), awsconfig.WithSharedConfigProfile(p.options.Profile),
		awsconfig.WithCredentialsProvider(aws.AnonymousCredentials{}), awsconfig.WithDefaultsMode(aws.DefaultsModeStandard))
	if err != nil {
		return config.File{}, err
	}
	file := p.File
	file.Region = cmp.Or(cfg.Region, p.QueuesRegion())
	file.Advanced.Endpoint = cmp.Or(file.Advanced.Endpoint, aws.ToString(connect.SQS(cfg).Options().BaseEndpoint))
	return file, nil
}

// LeastPrivilegePolicy returns the least-privilege IAM policies for a capture, given the result of [Pipeline.WithEnvironment].
func LeastPrivilegePolicy(file config.File) (*policy.Set, error) {
	set, err := policy.ForReading(file)
	if err != nil {
		return nil, err
	}
	targets := destinations.Targets(file)
	for _, t := range targets {
		if err := t.Allow(set); err != nil {
			return nil, fmt.Errorf("the %s: %w", sinkNoun(t, len(targets)), err)
		}
	}
	if address := file.DLQ.Address(); address.Bucket != "" {
		if err := set.AllowPut("WriteDeadLetters", address, file.DLQ.Access); err != nil {
			return nil, fmt.Errorf("the dead-letter store: %w", err)
		}
	}
	return set, nil
}
