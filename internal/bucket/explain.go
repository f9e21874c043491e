package bucket

import (
	"cmp"
	"errors"
	"strings"

	smithyhttp "github.com/aws/smithy-go/transport/http"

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
		return "set its region to " + regionIn(err) + ", not " + b.client.Options().Region
	case strings.HasPrefix(code, "Kms") && fault.Lasting(err):
		return "check that the bucket's KMS key is enabled, and that these credentials may use it"
	}
	return ""
}

func inOtherRegion(err error) bool {
	code := fault.Code(err)
	return code == "PermanentRedirect" || code == "AuthorizationHeaderMalformed" || code == "IllegalLocationConstraint"
}

// regionIn returns the bucket's region, as far as S3's refusal names it.
func regionIn(err error) string {
	if refusal, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		if region := refusal.Response.Header.Get("X-Amz-Bucket-Region"); region != "" {
			return region
		}
	}
	return "the bucket's own"
}
