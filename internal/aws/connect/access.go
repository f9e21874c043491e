package connect

import (
	"source-sqs/internal/secret"
	"source-sqs/spec"
)

// Access holds the AWS settings of a sink or dead-letter store that differ from those of the source queues.
type Access struct {
	Region         string      `json:"region,omitempty"           jsonschema:"title=AWS Region,pattern=^[a-z0-9]+(-[a-z0-9]+)*$,example=us-east-1" jsonschema_description:"The region of your bucket, domain or queue."`
	Endpoint       string      `json:"endpoint,omitempty"         jsonschema:"title=Endpoint" jsonschema_description:"The URL of your S3-compatible or SQS-compatible server."`
	RoleARN        string      `json:"sts_role_arn,omitempty"     jsonschema:"title=Role ARN,pattern=^arn:[a-z-]+:iam::[0-9]+:role/[!-~]+$,minLength=20,maxLength=2048,example=arn:aws:iam::123456789012:role/writer" jsonschema_description:"The role to assume for writing."`
	ExternalID     spec.Secret `json:"sts_external_id,omitempty"  jsonschema:"title=External ID,minLength=2,maxLength=1224" jsonschema_description:"The external ID that your role asks for."`
	BucketOwner    string      `json:"bucket_owner,omitempty"     jsonschema:"title=Bucket Owner,pattern=^[0-9]{12}$,example=123456789012" jsonschema_description:"The ID of the account that must own your bucket."`
	ForcePathStyle bool        `json:"force_path_style,omitempty" jsonschema:"title=Path-Style Addressing" jsonschema_description:"Put the bucket in each request's path, not in its host."`

	ServerSideEncryption string `json:"server_side_encryption,omitempty" jsonschema:"title=Server-Side Encryption,enum=AES256,enum=aws:kms,enum=aws:kms:dsse" jsonschema_description:"How S3 encrypts your objects. Leave it out for your bucket's default."`
	KMSKeyID             string `json:"kms_key_id,omitempty"             jsonschema:"title=KMS Key,pattern=^[!-~]+$,maxLength=2048,example=alias/orders" jsonschema_description:"The ID, ARN or alias of the KMS key that encrypts your objects. It implies aws:kms, and cannot be used with AES256."`
	ACL                  string `json:"acl,omitempty"                    jsonschema:"title=Canned ACL,enum=private,enum=public-read,enum=public-read-write,enum=authenticated-read,enum=aws-exec-read,enum=bucket-owner-read,enum=bucket-owner-full-control" jsonschema_description:"The canned ACL of your objects."`
	StorageClass         string `json:"storage_class,omitempty"          jsonschema:"title=Storage Class,pattern=^[A-Z][A-Z0-9_-]*$,maxLength=64,example=STANDARD_IA" jsonschema_description:"The storage class of your objects, in capitals."`

	// SecretFiles are the credentials of the sink or dead-letter store that came from files, ExternalID among them.
	SecretFiles *secret.Files `json:"-"`
}

// Check reports the mistakes that the schema cannot, by field.
func (a Access) Check(report func(field, text string)) {
	spec.Advanced{Endpoint: a.Endpoint}.Check(report)
	if a.ExternalID != "" && a.RoleARN == "" {
		report("sts_external_id", "needs sts_role_arn beside it")
	}
	if a.KMSKeyID != "" && a.ServerSideEncryption == "AES256" {
		report("kms_key_id", "does not apply to server_side_encryption AES256: remove it, or use aws:kms")
	}
}
