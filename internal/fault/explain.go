package fault

import (
	"crypto/tls"
	"errors"
	"net"
	"strings"

	"github.com/aws/smithy-go"
)

// Explain words err in one line: the SQS action (such as "DeleteMessage"), the
// queue if there is one, the cause and the cure. The result wraps err.
func Explain(action, queueURL string, err error) error {
	action = strings.TrimSuffix(strings.TrimPrefix(action, "sqs:"), "Batch")
	line := "sqs:" + action
	if queueURL != "" {
		line += " on " + queueURL
	}
	line += " failed: " + Cause(err)
	if cure := cure(action, err); cure != "" {
		line += "; " + cure
	}
	return explained{line, err}
}

type explained struct {
	line string
	err  error
}

func (e explained) Error() string { return e.line }
func (e explained) Unwrap() error { return e.err }

// Cause is what went wrong in one line, without the SDK's wrapping.
func Cause(err error) string {
	text := err.Error()
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		text = api.ErrorCode()
		if message := api.ErrorMessage(); message != "" && !quotesCredentials(err) {
			text += ": " + strings.TrimSuffix(message, ".")
		}
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		text = network.Error()
	}
	return strings.Join(strings.Fields(text), " ")
}

// quotesCredentials picks out the errors in which AWS repeats the signed
// request, session token and all.
func quotesCredentials(err error) bool {
	return strings.Contains(Code(err), "Signature")
}

func cure(action string, err error) string {
	code := Code(err)
	switch {
	case fromSTS(err):
		return "check aws_role_arn, and that the role trusts these credentials with sts:AssumeRole"
	case Denied(err):
		return "allow sqs:" + action + " in the policy of these credentials"
	case NoQueue(err), code == "InvalidAddress":
		return "check the queue's URL, the region, and that these credentials may use the queue"
	case Expired(err):
		return "supply fresh credentials, or a role that can be refreshed"
	case code == "InvalidClientTokenId", code == "UnrecognizedClient":
		return "check aws_access_key_id, and that the region is enabled for the account"
	case quotesCredentials(err), code == "RequestExpired":
		return "check aws_secret_access_key, and this machine's clock"
	case strings.HasPrefix(code, "Kms") && Lasting(err):
		return "check that the queue's KMS key is enabled, and that these credentials may use it (kms:Decrypt)"
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "check the endpoint, or name its certificate authority in SSL_CERT_FILE"
	}
	if Unreachable(err) {
		return "check the region, the endpoint and the network"
	}
	return ""
}

// Unreachable reports whether no connection could be made at all.
func Unreachable(err error) bool {
	network, ok := errors.AsType[*net.OpError](err)
	return ok && network.Op == "dial"
}

// fromSTS reports whether the call failed while fetching its credentials.
func fromSTS(err error) bool {
	for {
		operation, ok := errors.AsType[*smithy.OperationError](err)
		if !ok {
			return false
		}
		if operation.ServiceID == "STS" {
			return true
		}
		err = operation.Err
	}
}
