// Package connect turns an endpoint's configuration into AWS clients.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go/logging"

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
	return aws.Config{
		Region:         endpoint.Region,
		Credentials:    keys(c),
		HTTPClient:     shared(newHTTPClient()),
		Retryer:        newRetryer,
		Logger:         logging.Nop{},
		ServiceOptions: sqsEndpoint(endpoint.Advanced.Endpoint),
	}, nil
}

// Ambient configures clients for running alone. What the endpoint leaves out comes from the
// environment and the profile ("" for the usual one), as in any AWS tool. It fails if they
// give no keys. A role is assumed at the first call, and keys are refreshed before they expire.
func Ambient(ctx context.Context, endpoint spec.Endpoint, profile string) (aws.Config, error) {
	c := cmp.Or(endpoint.Credentials, &spec.Credentials{})
	options := []func(*config.LoadOptions) error{
		config.WithRegion(endpoint.Region),
		config.WithSharedConfigProfile(profile),
		config.WithHTTPClient(newHTTPClient()),
		config.WithRetryer(newRetryer),
		config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(refreshEarly),
	}
	if hasKeys(c) {
		options = append(options, config.WithCredentialsProvider(keys(c)))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, fmt.Errorf("reading the AWS profile and environment: %w", err)
	}
	if cfg.Region == "" {
		return aws.Config{}, ErrNoRegion
	}
	if cache, ok := cfg.Credentials.(*aws.CredentialsCache); ok {
		cfg.Credentials = discreet{cache}
	}
	if err := findKeys(ctx, cfg.Credentials); err != nil {
		return aws.Config{}, err
	}
	cfg.HTTPClient = shared(cfg.HTTPClient)
	cfg.ServiceOptions = append(cfg.ServiceOptions, sqsEndpoint(endpoint.Advanced.Endpoint)...)
	if c.AuthType == spec.AWSIAM {
		cfg.Credentials = assumeRole(cfg, endpoint.Advanced.Endpoint, role{arn: c.RoleARN, region: c.RoleRegion})
	}
	return cfg, nil
}

// SQS returns a client for a configuration from [Static] or [Ambient].
func SQS(cfg aws.Config) *sqs.Client {
	return sqs.NewFromConfig(cfg)
}

// findKeys fails at once where there are no credentials. Within a call, that would look like a passing fault.
func findKeys(ctx context.Context, provider aws.CredentialsProvider) error {
	_, err := provider.Retrieve(ctx)
	if err != nil && !errors.Is(err, errCredentialProcess) {
		return fmt.Errorf("no AWS credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, pass --profile, or put credentials in the configuration (%w)", err)
	}
	return err
}

var errCredentialProcess = errors.New("the profile's credential_process gave no usable credentials: run it by hand to see why")

// discreet hides the SDK's error about a credential_process, which can quote what that printed, keys and all.
type discreet struct{ *aws.CredentialsCache }

func (d discreet) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := d.CredentialsCache.Retrieve(ctx)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		err = errCredentialProcess
	}
	return keys, err
}

func hasKeys(c *spec.Credentials) bool {
	return c.AccessKeyID != "" && c.SecretAccessKey != ""
}

func keys(c *spec.Credentials) aws.CredentialsProvider {
	return credentials.NewStaticCredentialsProvider(string(c.AccessKeyID), string(c.SecretAccessKey), string(c.SessionToken))
}

// sqsEndpoint points SQS, and no other service, at a URL. As a service option it
// beats AWS_ENDPOINT_URL_SQS, which the configuration's BaseEndpoint would not.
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
