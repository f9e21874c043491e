package httpsink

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
)

// A Signer signs requests for one of AWS's services.
type Signer struct {
	service, region string
	credentials     *retry.Provider
	v4              *v4.Signer
}

// NewSigner returns a signer for the service of that signing name.
func NewSigner(service string, cfg aws.Config) (*Signer, error) {
	if cfg.Region == "" || cfg.Credentials == nil {
		return nil, errors.New("sink.sigv4 needs an AWS region and credentials")
	}
	return &Signer{service, cfg.Region, retry.Renewable(cfg.Credentials), v4.NewSigner()}, nil
}

// Do makes a call, and repeats it once if its keys have to be renewed. A nil Signer just makes the call.
func (s *Signer) Do(ctx context.Context, client *Client, request Request) (*Response, error) {
	if s == nil {
		return client.Do(ctx, request)
	}
	var sessionToken string
	request.Sign = func(finished *http.Request, body []byte) error {
		err := s.sign(finished, body)
		sessionToken = finished.Header.Get("X-Amz-Security-Token")
		return err
	}
	var response *Response
	err := s.credentials.Do(ctx, func(ctx context.Context) (err error) {
		if response, err = client.Do(ctx, request); err != nil {
			return err
		}
		response.hide(sessionToken) // a refusal of the signature quotes what was signed
		return credentialsError(response)
	})
	switch {
	case response == nil:
		return nil, err
	case err != nil && !awserr.Permanent(err):
		return nil, sink.NotSignedIn(fmt.Errorf("%s refused the AWS keys, although they had just been renewed", request.URL.Host))
	}
	return response, nil
}

// credentialsError returns the error that other AWS services would give for a response that is about the keys, or else nil.
// Some, such as Amazon OpenSearch Service, say so only in words.
func credentialsError(response *Response) error {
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

func (s *Signer) sign(request *http.Request, body []byte) error {
	keys, err := s.credentials.Retrieve(request.Context())
	if err != nil {
		failure := fmt.Errorf("no AWS keys to sign with: %s", awserr.Cause(err))
		if awserr.Permanent(err) {
			return sink.Permanent(fmt.Errorf("%w: check the credentials, and that sts_role_arn trusts them", failure))
		}
		return sink.NotSignedIn(failure)
	}

	// The sink's headers may set this one, which proxies rewrite.
	if encodings, set := request.Header["Accept-Encoding"]; set {
		request.Header.Del("Accept-Encoding")
		defer func() { request.Header["Accept-Encoding"] = encodings }()
	}

	// OpenSearch Serverless demands the hash in a header, and refuses a signature that covers Content-Length.
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", hash)
	length := request.ContentLength
	request.ContentLength = 0
	err = s.v4.SignHTTP(request.Context(), keys, request, hash, s.service, s.region, time.Now())
	request.ContentLength = length
	return err
}
