package bucket

import (
	"cmp"
	"strings"

	"source-sqs/internal/fault"
)

// explain words the failure of a call that needs permission. Nil stays nil.
func (b *Bucket) explain(opening, permission string, err error) error {
	if err == nil {
		return nil
	}
	return fault.Word(opening, err, cmp.Or(sharedCure(err), b.cure(permission, err)))
}

func sharedCure(err error) string {
	if fault.Unreachable(err) && !fault.FromSTS(err) {
		return fault.Cure(err) + "; a server other than AWS may need force_path_style"
	}
	return fault.Cure(err)
}

func (b *Bucket) cure(permission string, err error) string {
	switch code := fault.Code(err); {
	case fault.Denied(err) && b.owner != nil:
		return "allow " + permission + " in the policy of these credentials, and check bucket_owner"
	case fault.Denied(err):
		return "allow " + permission + " in the policy of these credentials"
	case code == "NoSuchBucket", code == "InvalidBucketName":
		return "create the bucket, or check its name"
	case inOtherRegion(err):
		return "set its region to " + cmp.Or(regionIn(err), "the bucket's own") + ", not " + b.region()
	case code == "AccessControlListNotSupported":
		return "remove acl, since the bucket has ACLs turned off"
	case code == "InvalidStorageClass":
		return "check storage_class"
	case strings.HasPrefix(code, "Kms") && fault.Lasting(err):
		return "check that the bucket's KMS key is enabled, and that these credentials may use it"
	}
	return ""
}
