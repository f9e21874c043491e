// Package connect turns an endpoint's configuration into AWS clients.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/secret"
	"source-sqs/spec"
)

// ErrNoRegion is the error of [Ambient] where nothing names a region.
var ErrNoRegion = errors.New("no AWS region is set: pass --region, put region in the configuration, or set AWS_REGION")

// Static configures clients under Flow. It reads no AWS_* variable, profile
// or instance metadata, since those would be the platform's and not the user's.
func Static(endpoint spec.Endpoint) (aws.Config, error) {
	c := endpoint.Credentials
	switch {
	case endpoint.Region == "":
		return aws.Config{}, errors.New("region is required")
	case c == nil:
		return aws.Config{}, errors.New("credentials is required")
	case !hasKeys(c) && c.AuthType == spec.AWSIAM:
		return aws.Config{}, fmt.Errorf("no keys came from Flow for the role %s: only a data plane can assume it, so use auth_type AWSAccessKey elsewhere", c.RoleARN)
	case !hasKeys(c):
		return aws.Config{}, errors.New("credentials needs aws_access_key_id and aws_secret_access_key")
	}
	keys, err := configuredKeys(c, nil)
	if err != nil {
		return aws.Config{}, err
	}
	return aws.Config{
		Region:         endpoint.Region,
		Credentials:    keys,
		APIOptions:     detectErrorPages(),
		HTTPClient:     shared(newHTTPClient()),
		Retryer:        newRetryer,
		Logger:         logging.Nop{},
		ServiceOptions: sqsEndpoint(endpoint.Advanced.Endpoint),
	}, nil
}

// Ambient configures clients for running alone. What the endpoint leaves out comes from the
// environment and the profile ("" for the usual one), as in any AWS tool. It fails if they
// give no keys. A role is assumed at the first call, and keys are refreshed before they expire.
// Those in keyFiles, which may be nil, are read again when they are refused.
func Ambient(ctx context.Context, endpoint spec.Endpoint, profile string, keyFiles *secret.Files) (aws.Config, error) {
	c := cmp.Or(endpoint.Credentials, &spec.Credentials{})
	options := loadOptions{
		config.WithRegion(endpoint.Region),
		config.WithSharedConfigProfile(profile),
		config.WithHTTPClient(newHTTPClient()),
		config.WithRetryer(newRetryer),
		config.WithLogger(logging.Nop{}),
		config.WithAPIOptions(detectErrorPages()),
	}
	// The keys come later. Without this, a profile's broken source of keys would fail a configuration that has its own.
	cfg, err := Load(ctx, append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))...)
	if err != nil {
		return aws.Config{}, err
	}
	cfg.ServiceOptions = append(cfg.ServiceOptions, sqsEndpoint(endpoint.Advanced.Endpoint)...)
	if err := checkRegion(cfg.Region); err != nil {
		return aws.Config{}, err
	}
	if hasKeys(c) {
		cfg.Credentials, err = configuredKeys(c, keyFiles)
	} else {
		cfg.Credentials, err = ambientKeys(ctx, options)
	}
	if err != nil {
		return aws.Config{}, err
	}
	cfg.HTTPClient = shared(cfg.HTTPClient)
	if c.AuthType == spec.AWSIAM {
		cfg.Credentials = assumeRole(cfg, endpoint.Advanced.Endpoint, role{arn: c.RoleARN, region: c.RoleRegion})
	}
	return cfg, nil
}

// SQS returns a client for a configuration from [Static] or [Ambient].
func SQS(cfg aws.Config) *sqs.Client {
	return sqs.NewFromConfig(renewing(cfg), func(o *sqs.Options) {
		o.APIOptions = append(o.APIOptions, requireEndpoint(o.BaseEndpoint, "AWS_ENDPOINT_URL_SQS"))
		if err := checkEndpoint(aws.ToString(o.BaseEndpoint), "AWS_ENDPOINT_URL_SQS"); err != nil {
			o.EndpointResolverV2 = malformedEndpoint{err}
		}
		if clients, ok := o.HTTPClient.(sharedClients); ok {
			o.HTTPClient = clients.sqs
		}
	})
}

// renewing returns the configuration for one client, which renews its keys when the service refuses them.
func renewing(cfg aws.Config) aws.Config {
	if keys, ok := cfg.Credentials.(*retry.Provider); ok {
		cfg.APIOptions = append(slices.Clip(cfg.APIOptions), keys.AddMiddleware)
	}
	return cfg
}

func detectErrorPages() []func(*middleware.Stack) error {
	return []func(*middleware.Stack) error{new(awserr.PageDetector).AddMiddleware}
}

// sqsEndpoint points SQS, and no other service, at a URL. As a service option it
// overrides AWS_ENDPOINT_URL_SQS, which the configuration's BaseEndpoint would not.
func sqsEndpoint(url string) []func(string, any) {
	if url == "" {
		return nil
	}
	return []func(string, any){func(_ string, options any) {
		if o, ok := options.(*sqs.Options); ok {
			o.BaseEndpoint = &url
			// The SDK refuses to combine these with an endpoint, which already says both.
			o.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateDisabled
			o.EndpointOptions.UseDualStackEndpoint = aws.DualStackEndpointStateDisabled
		}
	}}
}
