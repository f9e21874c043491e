package connect

import (
	"cmp"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

const (
	sessionName   = "source-sqs"
	sessionLength = time.Hour // the longest that every role allows
)

// awsHost matches the URLs of AWS's own endpoints, each of which serves one service.
var awsHost = regexp.MustCompile(`(?i)\.(amazonaws\.[a-z.]+|api\.aws|amazonwebservices\.com\.cn|(ic|sgov)\.gov|adc-e\.uk)(:\d+)?(/|$)`)

// IsAWS reports whether an endpoint is one of AWS's own.
func IsAWS(endpoint string) bool { return awsHost.MatchString(endpoint) }

type role struct{ arn, region, externalID string }

// assumeRole returns the keys of a role, which cfg's own credentials assume.
func assumeRole(cfg aws.Config, endpoint string, role role) aws.CredentialsProvider {
	// An emulator issues its own keys.
	client := sts.NewFromConfig(renewing(withCustomEndpoint(cfg, endpoint)), func(o *sts.Options) {
		o.Region = cmp.Or(role.region, o.Region)
		o.APIOptions = append(o.APIOptions, requireEndpoint(o.BaseEndpoint, stsEndpointVariable))
	})
	provider := stscreds.NewAssumeRoleProvider(client, role.arn, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = sessionName, sessionLength
		if role.externalID != "" {
			o.ExternalID = &role.externalID
		}
	})
	return cached("assuming the role "+role.arn+" (sts:AssumeRole)", provider.Retrieve)
}
