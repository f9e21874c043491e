package connect

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"source-sqs/spec"
)

const (
	sessionName   = "source-sqs"
	sessionLength = time.Hour // the longest that every role allows
	refreshMargin = time.Minute
	stsTimeout    = 15 * time.Second
)

// awsHost matches the URLs of AWS's own endpoints, each of which serves one service.
var awsHost = regexp.MustCompile(`(?i)\.(amazonaws\.[a-z.]+|api\.aws|amazonwebservices\.com\.cn|(ic|sgov)\.gov|adc-e\.uk)(:\d+)?(/|$)`)

// assumeRole returns the keys of the endpoint's role, which cfg's own credentials assume.
func assumeRole(cfg aws.Config, endpoint spec.Endpoint) aws.CredentialsProvider {
	role, custom := endpoint.Credentials, endpoint.Advanced.Endpoint
	client := sts.NewFromConfig(cfg, func(o *sts.Options) {
		o.Region = cmp.Or(role.RoleRegion, o.Region)
		// A server that stands in for AWS issues its own keys.
		if o.BaseEndpoint == nil && custom != "" && !awsHost.MatchString(custom) {
			o.BaseEndpoint = &custom
		}
	})
	provider := stscreds.NewAssumeRoleProvider(client, role.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = sessionName, sessionLength
	})
	return aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		// The cache strips its caller's deadline, and every call waits on this one.
		ctx, cancel := context.WithTimeout(ctx, stsTimeout)
		defer cancel()
		keys, err := provider.Retrieve(ctx)
		if err != nil {
			return keys, fmt.Errorf("assuming the role %s (sts:AssumeRole): %w", role.RoleARN, err)
		}
		return keys, nil
	}), refreshEarly)
}

// refreshEarly keeps keys from expiring on their way to a server.
func refreshEarly(o *aws.CredentialsCacheOptions) {
	o.ExpiryWindow = refreshMargin
}
