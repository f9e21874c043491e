package opensearch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go"

	"source-sqs/internal/aws/awserr"
	"source-sqs/internal/aws/retry"
	"source-sqs/internal/sink"
	"source-sqs/internal/sink/httpsink"
)

// A signer signs requests for Amazon OpenSearch Service.
type signer struct {
	service, region string
	credentials     *retry.Provider
	v4              *v4.Signer
}

func newSigner(service string, cfg aws.Config) (*signer, error) {
	if cfg.Region == "" || cfg.Credentials == nil {
		return nil, errors.New("sink.sigv4 needs an AWS region and credentials")
	}
	return &signer{service, cfg.Region, retry.Renewable(cfg.Credentials), v4.NewSigner()}, nil
}

// do makes a call, and repeats it once if its keys have to be renewed. A nil signer just makes the call.
func (s *signer) do(ctx context.Context, client *httpsink.Client, request httpsink.Request) (*httpsink.Response, error) {
	if s == nil {
		return client.Do(ctx, request)
	}
	request.Sign = s.sign
	var response *httpsink.Response
	err := s.credentials.Do(ctx, func(ctx context.Context) (err error) {
		if response, err = client.Do(ctx, request); err != nil {
			return err
		}
		return credentialsError(response)
	})
	switch {
	case response == nil:
		return nil, err
	case err != nil && !awserr.Permanent(err):
		return nil, errors.New("OpenSearch refused the AWS keys, although they had just been renewed")
	}
	return response, nil
}

// credentialsError returns the error that other AWS services would give for a response that is about the keys, or else nil.
// Amazon OpenSearch Service says so only in words.
func credentialsError(response *httpsink.Response) error {
	if response.Status != http.StatusForbidden && response.Status != http.StatusUnauthorized {
		return nil
	}
	says := func(text string) bool {
		return bytes.Contains(response.Body, []byte(text)) || strings.Contains(response.Header.Get("X-Amzn-Errortype"), text)
	}
	switch {
	case says("request is expired"), says("token has expired"), says("ExpiredToken"):
		return awserr.AsPermanent(&smithy.GenericAPIError{Code: "ExpiredToken"})
	case says("request is invalid"), says("UnrecognizedClient"), says("signature we calculated"):
		return awserr.AsPermanent(&smithy.GenericAPIError{Code: "InvalidClientTokenId"})
	}
	return nil
}

func (s *signer) sign(request *http.Request, body []byte) error {
	keys, err := s.credentials.Retrieve(request.Context())
	if err != nil {
		failure := fmt.Errorf("no AWS keys to sign with: %s", awserr.Cause(err))
		if awserr.Permanent(err) {
			return sink.Permanent(fmt.Errorf("%w: check the credentials, and that sts_role_arn trusts them", failure))
		}
		return failure
	}

	// The sink's headers may set this one, which proxies rewrite.
	if encodings, set := request.Header["Accept-Encoding"]; set {
		request.Header.Del("Accept-Encoding")
		defer func() { request.Header["Accept-Encoding"] = encodings }()
	}

	// Serverless demands the hash in a header, and refuses a signature that covers Content-Length.
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", hash)
	length := request.ContentLength
	request.ContentLength = 0
	err = s.v4.SignHTTP(request.Context(), keys, request, hash, s.service, s.region, time.Now())
	request.ContentLength = length
	return err
}
