package object

import (
	"cmp"
	"strings"

	"source-sqs/internal/aws/awserr"
)

// explain adds a hint to the error of a call that needs permission. It returns nil for nil.
func (b *Bucket) explain(opening, permission string, err error) error {
	if err == nil {
		return nil
	}
	return awserr.Wrap(opening, err, cmp.Or(commonHint(err), b.hint(permission, err)))
}

func commonHint(err error) string {
	if awserr.Unreachable(err) && !awserr.FromSTS(err) {
		return awserr.Hint(err) + "; a server other than AWS may need force_path_style"
	}
	return awserr.Hint(err)
}

func (b *Bucket) hint(permission string, err error) string {
	switch code := awserr.Code(err); {
	case awserr.Denied(err) && b.isDirectory():
		return "allow s3express:CreateSession on the bucket in the policy of these credentials"
	case awserr.Unsupported(err):
		return "the server does not support this request: check the endpoint, and any acl, storage_class or encryption option"
	case awserr.Denied(err) && b.owner != nil:
		return "allow " + permission + " in the policy of these credentials, and check bucket_owner"
	case awserr.Denied(err):
		return "allow " + permission + " in the policy of these credentials"
	case code == "NoSuchBucket", code == "InvalidBucketName":
		return "create the bucket, or check its name"
	case inOtherRegion(err):
		return "set its region to " + cmp.Or(regionIn(err), "the bucket's own") + ", not " + b.Region()
	case code == "AccessControlListNotSupported":
		return "remove acl, since the bucket has ACLs turned off"
	case code == "InvalidStorageClass":
		return "check storage_class"
	case strings.HasPrefix(code, "Kms") && awserr.Permanent(err):
		return "check that the bucket's KMS key is enabled, and that these credentials may use it"
	}
	return ""
}
