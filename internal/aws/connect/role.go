package connect

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/secret"
	"source-sqs/spec"
)

const (
	sessionName   = "source-sqs"
	sessionLength = time.Hour // the longest that every role allows
)

// awsHost matches the URLs of AWS's own endpoints, each of which serves one service.
var awsHost = regexp.MustCompile(`(?i)\.(amazonaws\.[a-z.]+|api\.aws|amazonwebservices\.com\.cn|(ic|sgov)\.gov|adc-e\.uk)(:\d+)?(/|$)`)

// IsAWS reports whether an endpoint is one of AWS's own.
func IsAWS(endpoint string) bool { return awsHost.MatchString(endpoint) }

// ExternalIDField is the name of the external ID among a role's [secret.Files].
const ExternalIDField = "sts_external_id"

// ExternalIDFiles are the files that the bindings' external IDs came from.
type ExternalIDFiles map[RoleID]*secret.Files

// A RoleID is a role, with the external ID that it had at startup.
type RoleID struct {
	ARN        string
	ExternalID spec.Secret
}

type role struct {
	arn, region, externalID string
	files                   *secret.Files // may have a newer externalID
}

// assumeRole returns the keys of a role, which cfg's own credentials assume.
func assumeRole(cfg aws.Config, endpoint string, role role) aws.CredentialsProvider {
	// An emulator issues its own keys.
	client := sts.NewFromConfig(renewing(withCustomEndpoint(cfg, endpoint)), func(o *sts.Options) {
		o.Region = cmp.Or(role.region, o.Region)
		o.APIOptions = append(o.APIOptions, requireEndpoint(o.BaseEndpoint, stsEndpointVariable))
	})
	options := func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = sessionName, sessionLength
		if role.externalID != "" {
			o.ExternalID = new(secret.Latest(role.files, ExternalIDField, role.externalID))
		}
	}
	return cached("assuming the role "+role.arn+" (sts:AssumeRole)", func(ctx context.Context) (keys aws.Credentials, err error) {
		role.files.Do(ctx, func() (refused bool) {
			keys, err = stscreds.NewAssumeRoleProvider(client, role.arn, options).Retrieve(ctx)
			return awserr.Denied(err)
		})
		return keys, err
	})
}
