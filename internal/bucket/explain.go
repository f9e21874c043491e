package bucket

import (
	"crypto/tls"
	"errors"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"source-sqs/internal/fault"
)

// explain words the failure of a call that needs permission. Nil stays nil.
func (b *Bucket) explain(opening, permission string, err error) error {
	if err == nil {
		return nil
	}
	return explained(opening, b.cure(permission, err), err)
}

func explained(opening, cure string, err error) error {
	line := opening + fault.Cause(err)
	if cure != "" {
		line += "; " + cure
	}
	return explainedError{line, err}
}

type explainedError struct {
	line string
	err  error
}

func (e explainedError) Error() string { return e.line }
func (e explainedError) Unwrap() error { return e.err }

func (b *Bucket) cure(permission string, err error) string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch code := fault.Code(err); {
	case untrusted:
		return "check the endpoint, or name its certificate authority in SSL_CERT_FILE"
	case fromSTS(err):
		return "check sts_role_arn and sts_external_id, and that the role trusts these credentials with sts:AssumeRole"
	case fault.Denied(err) && b.owner != nil:
		return "allow " + permission + " in the policy of these credentials, and check bucket_owner"
	case fault.Denied(err):
		return "allow " + permission + " in the policy of these credentials"
	case code == "NoSuchBucket", code == "InvalidBucketName":
		return "create the bucket, or check its name"
	case inOtherRegion(err):
		return "set its region to " + regionIn(err) + ", not " + b.client.Options().Region
	case code == "InvalidAccessKeyId", code == "InvalidToken":
		return "check aws_access_key_id, and that the region is enabled for the account"
	case strings.Contains(code, "Signature"), code == "RequestTimeTooSkewed":
		return "check aws_secret_access_key, and this machine's clock"
	case fault.Expired(err):
		return "supply fresh credentials, or a role that can be refreshed"
	case strings.HasPrefix(code, "Kms") && fault.Lasting(err):
		return "check that the bucket's KMS key is enabled, and that these credentials may use it"
	case fault.Unreachable(err):
		return "check the region, the endpoint and the network; a server other than AWS may need force_path_style"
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

// fromSTS reports whether the call failed while assuming its role.
func fromSTS(err error) bool {
	operation, ok := errors.AsType[*smithy.OperationError](err)
	return ok && (operation.ServiceID == "STS" || fromSTS(operation.Err))
}
