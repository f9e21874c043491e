package awserr

import (
	"cmp"
	"errors"
	"strings"
	"syscall"

	"github.com/aws/smithy-go"

	"source-sqs/internal/capacity"
)

// Explain describes err in one line: the SQS action (such as "DeleteMessage"), the
// queue if there is one, the cause and the hint. The result wraps err.
func Explain(action, queueURL string, err error) error {
	action = strings.TrimSuffix(strings.TrimPrefix(action, "sqs:"), "Batch")
	opening := "sqs:" + action
	if queueURL != "" {
		opening += " on " + queueURL
	}
	return Wrap(opening+" failed: ", err, cmp.Or(Hint(err), queueHint(action, err)))
}

// Wrap wraps err in one line: the opening, the cause and the hint, if there is one.
func Wrap(opening string, err error, hint string) error {
	line := opening + Cause(err)
	if hint != "" {
		line += "; " + hint
	}
	return explained{line, err}
}

type explained struct {
	line string
	err  error
}

func (e explained) Error() string { return e.line }
func (e explained) Unwrap() error { return e.err }

// quotesCredentials recognises the errors in which AWS repeats the signed
// request, session token and all.
func quotesCredentials(err error) bool {
	return strings.Contains(Code(err), "Signature")
}

// Hint suggests a fix for a credential or connection error of any service. It is empty for other errors.
func Hint(err error) string {
	page, isPage := errors.AsType[*PageError](err)
	_, unreadable := errors.AsType[*smithy.DeserializationError](err)
	switch code := Code(err); {
	case errors.Is(err, syscall.EMFILE):
		return capacity.OpenFilesHint()
	case isPage && page.Reached, Throttled(err):
		return ""
	case isPage, unreadable:
		return "check the endpoint, and any proxy in front of it"
	case code == "IDPCommunicationError", code == "InvalidIdentityToken":
		return "if this goes on, check the web identity token (AWS_WEB_IDENTITY_TOKEN_FILE) and the account's identity provider"
	case untrusted(err):
		return "check the endpoint, or name its certificate authority in SSL_CERT_FILE"
	case FromSTS(err) && Unreachable(err):
		return "check the region, the endpoint of STS and the network"
	case FromSTS(err) && !Expired(err):
		return "check the role (aws_role_arn, or sts_role_arn and sts_external_id), and that it trusts these credentials with sts:AssumeRole"
	case Expired(err):
		return "supply fresh credentials, or a role that can be refreshed"
	case unknownKey(err):
		return "check aws_access_key_id, and that the region is enabled for the account"
	case quotesCredentials(err), code == "RequestExpired", code == "RequestTimeTooSkewed":
		return "check aws_secret_access_key, and this machine's clock"
	case Unreachable(err):
		return "check the region, the endpoint and the network"
	}
	return ""
}

func queueHint(action string, err error) string {
	switch code := Code(err); {
	case Denied(err):
		return "allow sqs:" + action + " in the policy of these credentials"
	case NoQueue(err), code == "InvalidAddress":
		return "check the queue's URL, the region, and that these credentials may use the queue"
	case strings.HasPrefix(code, "Kms") && Permanent(err):
		return "check that the queue's KMS key is enabled, and that these credentials may use it (kms:Decrypt)"
	}
	return ""
}
