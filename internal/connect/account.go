package connect

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// DefaultRegion is that of a bucket for which nothing names one, as in Data Prepper.
const DefaultRegion = "us-east-1"

// An Account makes the clients that a capture needs beside the one for its queues.
type Account struct {
	Config   aws.Config // from Static or Ambient
	Endpoint string     // advanced.endpoint
}

// With returns the account's configuration, in the region and role that access names, if any.
func (a Account) With(access Access) aws.Config {
	cfg := a.Config.Copy()
	cfg.Region = cmp.Or(access.Region, cfg.Region)
	if access.RoleARN != "" {
		cfg.Credentials = assumeRole(cfg, cmp.Or(access.Endpoint, a.Endpoint), role{arn: access.RoleARN, externalID: string(access.ExternalID)})
	}
	return cfg
}

// SQS returns a client for a queue that documents go to.
func (a Account) SQS(access Access) *sqs.Client {
	cfg := a.With(access)
	cfg.ServiceOptions = slices.Concat(cfg.ServiceOptions, sqsEndpoint(access.Endpoint))
	return SQS(cfg)
}

// S3 returns a client. Its endpoint is the first of: that of access, the
// environment's, a server that stands in for AWS at advanced.endpoint, and AWS's.
func (a Account) S3(access Access) *s3.Client {
	return s3.NewFromConfig(a.With(access), func(o *s3.Options) {
		if endpoint := cmp.Or(access.Endpoint, aws.ToString(o.BaseEndpoint), standIn(a.Endpoint)); endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		o.UsePathStyle = access.ForcePathStyle || onLocalhost(aws.ToString(o.BaseEndpoint))
	})
}

// Payloads returns the client that follows pointers, with the queues' own region and credentials.
func (a Account) Payloads() *s3.Client { return a.S3(Access{}) }

// standIn returns endpoint if it is not one of AWS's, and so may serve every service.
func standIn(endpoint string) string {
	if awsHost.MatchString(endpoint) {
		return ""
	}
	return endpoint
}

// onLocalhost picks out a host under which no bucket's name resolves. The SDK knows as much of IP addresses.
func onLocalhost(endpoint string) bool {
	u, err := url.Parse(endpoint)
	return err == nil && u.Hostname() == "localhost"
}
