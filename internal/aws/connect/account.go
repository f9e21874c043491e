package connect

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"source-sqs/internal/object"
)

// DefaultRegion is tried for a bucket when neither its options nor the capture name a region.
const DefaultRegion = "us-east-1"

// An Account makes the clients that a capture needs beside the one for its queues.
type Account struct {
	Config   aws.Config // from Static or Ambient
	Endpoint string     // advanced.endpoint

	ExternalIDFiles ExternalIDFiles
}

// With returns the account's configuration, in the region and role that access names, if any.
func (a Account) With(access Access) aws.Config {
	cfg := a.Config.Copy()
	cfg.Region = cmp.Or(access.Region, cfg.Region)
	if access.RoleARN != "" {
		files := cmp.Or(access.SecretFiles, a.ExternalIDFiles[RoleID{access.RoleARN, access.ExternalID}])
		cfg.Credentials = assumeRole(cfg, cmp.Or(access.Endpoint, a.Endpoint), role{arn: access.RoleARN, externalID: string(access.ExternalID), files: files})
	}
	return cfg
}

// SQS returns a client for a queue that documents go to.
func (a Account) SQS(access Access) *sqs.Client {
	cfg := a.With(access)
	cfg.ServiceOptions = slices.Concat(cfg.ServiceOptions, sqsEndpoint(access.Endpoint))
	return SQS(cfg)
}

// S3 returns a client. The endpoint of access, if it has one, overrides those of [withCustomEndpoint].
func (a Account) S3(access Access) *s3.Client {
	return s3.NewFromConfig(renewing(withCustomEndpoint(a.With(access), a.Endpoint)), func(o *s3.Options) {
		if access.Endpoint != "" {
			o.BaseEndpoint = &access.Endpoint
		}
		o.APIOptions = append(o.APIOptions, requireEndpoint(o.BaseEndpoint, "AWS_ENDPOINT_URL_S3"))
		o.UsePathStyle = access.ForcePathStyle || onLocalhost(aws.ToString(o.BaseEndpoint))
	})
}

// OpenBucket returns a bucket to write to, with the owner and the storage options of access.
func (a Access) OpenBucket(client *s3.Client, name string, options ...func(*s3.Options)) *object.Bucket {
	b := object.NewBucket(client, name, a.BucketOwner, options...)
	b.SetPutOptions(object.PutOptions{Encryption: a.ServerSideEncryption, KMSKeyID: a.KMSKeyID, ACL: a.ACL, Class: a.StorageClass})
	return b
}

// Payloads returns the client that follows pointers, with the queues' own region and credentials.
func (a Account) Payloads() *s3.Client { return a.S3(Access{}) }

// withCustomEndpoint uses a non-AWS endpoint, such as an emulator's, in place of AWS_ENDPOINT_URL.
// A service's own variable, such as AWS_ENDPOINT_URL_S3, takes precedence, since the server may have only SQS.
func withCustomEndpoint(cfg aws.Config, endpoint string) aws.Config {
	if endpoint != "" && !IsAWS(endpoint) {
		cfg.BaseEndpoint = &endpoint
	}
	return cfg
}

// onLocalhost detects localhost, where bucket subdomains do not resolve. The SDK handles IP addresses itself.
func onLocalhost(endpoint string) bool {
	u, err := url.Parse(endpoint)
	return err == nil && u.Hostname() == "localhost"
}
