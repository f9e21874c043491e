package awserr_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/localsqs"
)

func listQueues(server *localsqs.Server) func(context.Context) (*sqs.ListQueuesOutput, error) {
	client := server.Client(func(o *sqs.Options) { o.RetryMaxAttempts = 1 })
	return func(ctx context.Context) (*sqs.ListQueuesOutput, error) { return client.ListQueues(ctx, nil) }
}

func TestClassifiesTheErrorsOfTheSDK(t *testing.T) {
	for name, hint := range map[string]string{
		"500": "", "503": "", "429": "", "RequestThrottled": "", "ThrottlingException": "", "KmsThrottled": "", "OverLimit": "",
		"AccessDenied": "allow sqs:ListQueues", "QueueDoesNotExist": "the region", "ExpiredToken": "fresh credentials",
		"KmsDisabled": "KMS key", "KmsAccessDenied": "kms:Decrypt", "InvalidClientTokenId": "aws_access_key_id",
		"SignatureDoesNotMatch": "aws_secret_access_key",
	} {
		server := localsqs.New(localsqs.Options{})
		server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{Error: name} })
		_, err := listQueues(server)(t.Context())
		server.Close()
		line := awserr.Explain("ListQueues", "", err)
		if awserr.Permanent(line) != (hint != "") || !strings.Contains(line.Error(), hint) {
			t.Errorf("%s: permanent is %v, explained as %q", name, awserr.Permanent(line), line)
		}
	}
}

func TestSignatureErrorDoesNotQuoteTheRequest(t *testing.T) {
	err := &smithy.GenericAPIError{Code: "SignatureDoesNotMatch", Message: "The Canonical String should have been\nx-amz-security-token:hunter2"}
	if line := awserr.Explain("ReceiveMessage", "q", err).Error(); strings.Contains(line, "hunter2") {
		t.Error(line)
	}
}

func TestRetryOutlastsAHungCallButNotItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := localsqs.New(localsqs.Options{})
		defer server.Close()
		healed := time.Now().Add(25 * time.Second)
		server.Intercept(func(localsqs.Call) localsqs.Fault { return localsqs.Fault{Hang: time.Now().Before(healed)} })
		if _, err := retry.Call(t.Context(), listQueues(server)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after two hung calls: %v", err)
		}
		if _, err := retry.Call(t.Context(), listQueues(server)); err != nil {
			t.Errorf("after one hung call: %v", err)
		}
	})
}
