package connect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	endpoints "github.com/aws/smithy-go/endpoints"
	"github.com/aws/smithy-go/middleware"

	"source-sqs/internal/aws/awserr"
	"source-sqs/spec"
)

const stsEndpointVariable = "AWS_ENDPOINT_URL_STS"

var regionName = regexp.MustCompile(`^[\w.-]+$`)

type loadOptions = []func(*config.LoadOptions) error

// Load reads the AWS environment variables and the profile. It looks for no keys.
func Load(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return cfg, fmt.Errorf("there is no AWS profile named %q: check --profile or AWS_PROFILE against ~/.aws/config and ~/.aws/credentials", missing.Profile)
	} else if err != nil {
		return cfg, awserr.Wrap("reading the AWS profile and environment: ", err, "")
	}
	return cfg, nil
}

func checkRegion(region string) error {
	if region == "" {
		return ErrNoRegion
	}
	if !regionName.MatchString(region) {
		return fmt.Errorf("%.64q is not the name of an AWS region, such as us-east-1: check --region, AWS_REGION and the profile", region)
	}
	return nil
}

// checkEndpoint returns a permanent error for a URL that no call could succeed with. It does not quote the URL, which may hold a password.
func checkEndpoint(url, serviceVariable string) (err error) {
	spec.Advanced{Endpoint: url}.Check(func(_, text string) {
		err = awserr.AsPermanent(fmt.Errorf("%s %s", originOf(url, serviceVariable), text))
	})
	return err
}

// requireEndpoint is an API option that fails every call of a client whose endpoint is malformed.
// The check waits for a call, since the endpoint of a service that is never used does no harm.
func requireEndpoint(url *string, serviceVariable string) func(*middleware.Stack) error {
	err := checkEndpoint(aws.ToString(url), serviceVariable)
	return func(*middleware.Stack) error { return err }
}

// A malformedEndpoint does the work of [requireEndpoint] for package sqswire, which runs no API options.
type malformedEndpoint struct{ err error }

func (m malformedEndpoint) ResolveEndpoint(context.Context, sqs.EndpointParameters) (endpoints.Endpoint, error) {
	return endpoints.Endpoint{}, m.err
}

// originOf names the setting that a service's endpoint came from.
func originOf(url, serviceVariable string) string {
	for _, variable := range []string{serviceVariable, "AWS_ENDPOINT_URL"} {
		if os.Getenv(variable) == url {
			return variable
		}
	}
	return "the AWS profile's endpoint_url"
}
