package connect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"source-sqs/internal/fault"
	"source-sqs/spec"
)

var regionName = regexp.MustCompile(`^[\w.-]+$`)

type loadOptions = []func(*config.LoadOptions) error

// Load reads the AWS environment variables and the profile. It looks for no keys.
func Load(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return cfg, fmt.Errorf("there is no AWS profile named %q: check --profile or AWS_PROFILE against ~/.aws/config and ~/.aws/credentials", missing.Profile)
	} else if err != nil {
		return cfg, fault.Word("reading the AWS profile and environment: ", err, "")
	}
	return cfg, nil
}

// checkEnvironment refuses a region or an endpoint that no call could succeed with. It quotes no URL, which may hold a password.
func checkEnvironment(cfg aws.Config, configuredEndpoint string) (err error) {
	if cfg.Region == "" {
		return ErrNoRegion
	}
	if !regionName.MatchString(cfg.Region) {
		return fmt.Errorf("%.64q is not the name of an AWS region, such as us-east-1: check --region, AWS_REGION and the profile", cfg.Region)
	}
	others := withStandIn(cfg, configuredEndpoint)
	for _, service := range []struct {
		variable string
		url      *string
	}{
		{"AWS_ENDPOINT_URL_SQS", sqs.NewFromConfig(cfg).Options().BaseEndpoint},
		{"AWS_ENDPOINT_URL_S3", s3.NewFromConfig(others).Options().BaseEndpoint},
		{"AWS_ENDPOINT_URL_STS", sts.NewFromConfig(others).Options().BaseEndpoint},
	} {
		url := aws.ToString(service.url)
		spec.Advanced{Endpoint: url}.Check(func(_, text string) {
			err = fmt.Errorf("%s %s", originOf(url, service.variable), text)
		})
		if err != nil {
			return err
		}
	}
	return nil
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
